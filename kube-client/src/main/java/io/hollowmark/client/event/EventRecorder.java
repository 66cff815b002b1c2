package io.hollowmark.client.event;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Response;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.EventSource;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.TokenBucket;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * Writes one component's core Events, one at a time and in order. A repeat raises the count of the
 * first; ten messages of one reason fold into one; and an object gets 25 writes of a type, then one
 * every five minutes. Confined to its client's loop.
 */
public final class EventRecorder {
  public static final String NORMAL = "Normal";
  public static final String WARNING = "Warning";

  private static final int BURST = 25;
  private static final double REFILL_PER_SECOND = 1 / 300.0;
  private static final int MESSAGES_BEFORE_FOLDING = 10;
  private static final long FOLDING_NANOS = Duration.ofMinutes(10).toNanos();
  private static final int REMEMBERED_OBJECTS = 4096;
  private static final int QUEUE_LIMIT = 1000;
  private static final int ATTEMPTS = 12;
  private static final Duration RETRY_DELAY = Duration.ofSeconds(10);
  private static final Interner<String> MESSAGES = Interners.newWeakInterner();

  /** One Event object on the server, and what it stands for. Times are nanoseconds since 1970. */
  private static final class Series {
    final ObjectReference about;
    final String type;
    final String reason;
    final long first;
    String message;
    long last;
    int count;

    Series(ObjectReference about, String type, String reason, String message, long first) {
      this.about = about;
      this.type = type;
      this.reason = reason;
      this.message = message;
      this.first = first;
      this.last = first;
    }
  }

  /** What has been said of one object, with one type. */
  private static final class History {
    final TokenBucket allowance;
    final List<Series> series = new ArrayList<>(3);

    History(long now) {
      allowance = new TokenBucket(REFILL_PER_SECOND, BURST, now);
    }

    /** An equal reference that is kept already, or else this one. */
    ObjectReference shared(ObjectReference about) {
      for (Series each : series) {
        if (each.about.equals(about)) {
          return each.about;
        }
      }
      return about;
    }
  }

  private record Subject(String uid, String name, String type) {}

  private final ApiClient client;
  private final EventSource source;
  private final Map<Subject, History> histories = new LinkedHashMap<>(4, 0.75f, true);
  private final Queue<Event> queue = new ArrayDeque<>(2);
  private final EventNames names;
  private long latest;
  private boolean stopped;

  /** The host is empty for a component that is not a node's agent. */
  public EventRecorder(ApiClient client, String component, String host) {
    this.client = client;
    names = new EventNames(component + host);
    this.source = EventSource.newBuilder().setComponent(component).setHost(host).build();
  }

  public static ObjectReference reference(Kind<?> kind, ObjectMeta object) {
    return ObjectReference.newBuilder()
        .setKind(kind.name())
        .setApiVersion(kind.apiVersion())
        .setNamespace(object.getNamespace())
        .setName(object.getName())
        .setUid(object.getUid())
        .setResourceVersion(object.getResourceVersion())
        .build();
  }

  public void record(ObjectReference about, String type, String reason, String message) {
    long nanos = client.loop().nanos();
    History history =
        histories.computeIfAbsent(
            new Subject(about.getUid(), about.getName(), type), subject -> new History(nanos));
    if (histories.size() > REMEMBERED_OBJECTS) {
      histories.remove(histories.keySet().iterator().next());
    }
    latest = names.nextTime(client.loop().now());
    Series series = seriesFor(history, about, type, reason, message);
    series.count++;
    series.last = latest;
    if (!stopped && history.allowance.tryTake(nanos) && queue.size() < QUEUE_LIMIT) {
      queue.add(event(series));
      if (queue.size() == 1) {
        writeNext(1);
      }
    }
  }

  /** Frees what is remembered of an object that is gone. */
  public void forget(ObjectMeta object) {
    histories.remove(new Subject(object.getUid(), object.getName(), NORMAL));
    histories.remove(new Subject(object.getUid(), object.getName(), WARNING));
  }

  /** Drops the Events that are not yet written. */
  public void stop() {
    stopped = true;
  }

  private Series seriesFor(
      History history, ObjectReference about, String type, String reason, String message) {
    String foldedPrefix = "(combined from similar events): ";
    int others = 0;
    Series same = null;
    Series folded = null;
    for (Series series : history.series) {
      if (!series.reason.equals(reason)) {
        continue;
      }
      if (series.message.startsWith(foldedPrefix)) {
        folded = series;
      } else if (series.message.equals(message)
          && series.about.getFieldPath().equals(about.getFieldPath())) {
        same = series;
      } else if (recent(series)) {
        others++;
      }
    }
    boolean fold = others >= MESSAGES_BEFORE_FOLDING - 1 || (folded != null && recent(folded));
    Series chosen = fold ? folded : same;
    if (chosen == null) {
      history.series.removeIf(series -> series.reason.equals(reason) && !recent(series));
      chosen = new Series(history.shared(about), type, reason, message, latest);
      history.series.add(chosen);
    }
    chosen.message = fold ? foldedPrefix + message : MESSAGES.intern(message);
    return chosen;
  }

  private boolean recent(Series series) {
    return latest - series.last < FOLDING_NANOS;
  }

  private Event event(Series series) {
    String namespace =
        series.about.getNamespace().isEmpty() ? "default" : series.about.getNamespace();

    return Event.newBuilder()
        .setMetadata(ObjectMetas.named(namespace, names.of(series.about.getName(), series.first)))
        .setInvolvedObject(series.about)
        .setType(series.type)
        .setReason(series.reason)
        .setMessage(series.message)
        .setFirstTimestamp(Times.of(Instant.EPOCH.plusNanos(series.first)))
        .setLastTimestamp(Times.of(Instant.EPOCH.plusNanos(series.last)))
        .setCount(series.count)
        .setSource(source)
        .setReportingComponent(source.getComponent())
        .setReportingInstance(source.getHost())
        .build();
  }

  private void writeNext(int attempt) {
    Event event = queue.peek();
    if (event == null || stopped) {
      return;
    }
    write(event)
        .onComplete(
            result -> {
              // Like client-go, try again only when the server did not answer at all.
              if (result.failed()
                  && ApiException.code(result.cause()) == 0
                  && attempt < ATTEMPTS
                  && !stopped) {
                client.loop().after(RETRY_DELAY, () -> writeNext(attempt + 1));
              } else {
                queue.remove();
                writeNext(1);
              }
            });
  }

  private Future<Response> write(Event event) {
    if (event.getCount() == 1) {
      return client.send(Call.create(Kinds.EVENT, event));
    }
    ObjectNode patch =
        Json.object()
            .put("count", event.getCount())
            .put("lastTimestamp", Times.format(event.getLastTimestamp()))
            .put("message", event.getMessage());
    return client
        .send(
            Call.to(Call.Verb.PATCH, Kinds.EVENT, event.getMetadata())
                .body(PatchType.STRATEGIC, patch))
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? client.send(Call.create(Kinds.EVENT, event))
                    : Future.failedFuture(failure));
  }
}
