package io.hollowmark.scheduler.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Retries;
import io.hollowmark.client.event.EventNames;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.k8s.events.v1.Event;
import io.hollowmark.k8s.events.v1.EventSeries;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;

/**
 * Writes the scheduler's {@code events.k8s.io} Events. A failure that repeats for an unchanged pod
 * becomes a series, written when it starts and when it ends. Events that outrun the server are
 * dropped.
 */
final class EventBroadcaster {
  private static final int MAX_WRITES = 64;
  private static final int MAX_BACKLOG = 10_000;
  private static final int MAX_NOTE_BYTES = 1024;

  private static final String INSTANCE = "-hollowmark";

  /** Events that go out together wake the loop less often, which saves CPU time. */
  private static final Duration GATHERING = Duration.ofMillis(100);

  private final ApiClient client;
  private final Map<String, Event> lastFailures = new LinkedHashMap<>();
  private final Queue<Call> backlog = new ArrayDeque<>();
  private final EventNames names = new EventNames("scheduler");
  private int writes;
  private boolean gathering;

  EventBroadcaster(ApiClient client) {
    this.client = client;
  }

  void scheduled(String profile, ObjectMeta pod, String node) {
    create(
        event(
                profile,
                pod,
                "Successfully assigned "
                    + ObjectMetas.key(pod.getNamespace(), pod.getName())
                    + " to "
                    + node)
            .setType(EventRecorder.NORMAL)
            .setReason("Scheduled")
            .setAction("Binding")
            .build());
  }

  void preempted(String profile, ObjectMeta victim, ObjectMeta preemptor, String node) {
    create(
        event(profile, victim, "Preempted by pod " + preemptor.getUid() + " on node " + node)
            .setRelated(EventRecorder.reference(Kinds.POD, preemptor))
            .setType(EventRecorder.NORMAL)
            .setReason("Preempted")
            .setAction("Preempting")
            .build());
  }

  void failed(String profile, ObjectMeta pod, String message) {
    Event event =
        event(profile, pod, message)
            .setType(EventRecorder.WARNING)
            .setReason("FailedScheduling")
            .setAction("Scheduling")
            .build();
    Event last = lastFailures.get(pod.getUid());
    if (last == null
        || !last.getRegarding().equals(event.getRegarding())
        || !last.getNote().equals(event.getNote())) {
      endSeries(pod.getUid());
      lastFailures.put(pod.getUid(), event);
      create(event);
      return;
    }
    Event repeated =
        last.toBuilder()
            .setSeries(
                EventSeries.newBuilder()
                    .setCount(Math.max(1, last.getSeries().getCount()) + 1)
                    .setLastObservedTime(event.getEventTime()))
            .build();
    lastFailures.put(pod.getUid(), repeated);
    if (!last.hasSeries()) {
      patchSeries(repeated);
    }
  }

  void endSeries(String uid) {
    Event last = lastFailures.remove(uid);
    if (last != null && last.getSeries().getCount() > 2) {
      patchSeries(last);
    }
  }

  private Event.Builder event(String profile, ObjectMeta pod, String note) {
    long time = names.nextTime(client.loop().now());
    return Event.newBuilder()
        .setMetadata(ObjectMetas.named(pod.getNamespace(), names.of(pod.getName(), time)))
        .setEventTime(Times.micro(Instant.EPOCH.plusNanos(time)))
        .setReportingController(profile)
        .setReportingInstance(profile + INSTANCE)
        .setRegarding(EventRecorder.reference(Kinds.POD, pod))
        .setNote(shortened(note));
  }

  private static String shortened(String note) {
    String end = " ...";
    CharBuffer text = CharBuffer.wrap(note);
    if (Utf8.encodedLength(note) <= MAX_NOTE_BYTES) {
      return note;
    }
    UTF_8.newEncoder().encode(text, ByteBuffer.allocate(MAX_NOTE_BYTES - end.length()), true);
    return note.substring(0, text.position()) + end;
  }

  private void create(Event event) {
    send(Call.create(Kinds.EVENT_V1, event));
  }

  private void patchSeries(Event event) {
    send(
        Call.to(Call.Verb.PATCH, Kinds.EVENT_V1, event.getMetadata())
            .body(
                PatchType.STRATEGIC,
                Json.object().set("series", ToJson.message(event.getSeries()))));
  }

  private void send(Call call) {
    if (backlog.size() < MAX_BACKLOG) {
      backlog.add(call);
    }
    if (!gathering) {
      gathering = true;
      client
          .loop()
          .after(
              GATHERING,
              () -> {
                gathering = false;
                drain();
              });
    }
  }

  /** Sends what waits, as far as the limit on writes under way allows. */
  void drain() {
    while (writes < MAX_WRITES && !backlog.isEmpty()) {
      Call call = backlog.remove();
      writes++;
      Retries.patiently(client.loop(), () -> client.send(call))
          .onComplete(
              ended -> {
                writes--;
                if (!gathering || backlog.size() >= MAX_WRITES) {
                  drain();
                }
              });
    }
  }
}
