package io.hollowmark.node.scripted;

import static io.hollowmark.runtime.Future.failedFuture;
import static io.hollowmark.runtime.Future.succeededFuture;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Response;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.PartialObjectMetadata;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.kube.wire.WatchFrames;
import io.hollowmark.node.network.Network;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.pki.Identity;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Enough of an API server for kubelets, on a clock that the test moves. It logs requests, and fails
 * as it is told.
 */
public final class ScriptedServer {
  private static final Duration LATENCY = Duration.ofMillis(2);

  private final Loop loop;
  private final Store store;
  private final Verbs verbs;
  private final ClusterAccess access;
  private final List<Sent> log = new ArrayList<>();
  private final List<Instant> refusedConnections = new ArrayList<>();

  /** By the name or the node that they select, which is empty for those that select neither. */
  private final SetMultimap<String, Watch> watches = LinkedHashMultimap.create();

  private ToIntFunction<Call> refusals = call -> 0;
  private Predicate<Call> unanswered = call -> false;
  private Function<Call, Duration> latency = call -> LATENCY;
  private Duration longestWatch = Duration.ofDays(1);
  private boolean down;
  private int connections;

  public ScriptedServer(Loop loop, String name) {
    this.loop = loop;
    store = new Store(loop, this::tell);
    verbs = new Verbs(store, loop);
    access =
        new ClusterAccess(
            URI.create("https://" + name + ".invalid"),
            null,
            name,
            Credentials.ofToken("admin"),
            List.of());
  }

  /** A network of one loop, on which only these servers can be reached. */
  public static Network network(Loop loop, List<ScriptedServer> servers) {
    return new Network() {
      @Override
      public List<Loop> loops() {
        return List.of(loop);
      }

      @Override
      public Transport connect(ClusterAccess access, Loop on, String userAgent) {
        return servers.stream()
            .filter(server -> server.access.server().equals(access.server()))
            .findFirst()
            .orElseThrow()
            .connect(access, userAgent);
      }
    };
  }

  public ClusterAccess access() {
    return access;
  }

  /** What it has received, oldest first. A test may clear it. */
  public List<Sent> log() {
    return log;
  }

  /** When requests came while it was down. */
  public List<Instant> refusedConnections() {
    return refusedConnections;
  }

  public int openWatches() {
    return watches.size();
  }

  public int openConnections() {
    return connections;
  }

  public <T extends Message> List<T> all(Kind<T> kind) {
    return store.all(kind).stream().map(kind::cast).toList();
  }

  public <T extends Message> T get(Kind<T> kind, String namespace, String name) {
    return kind.cast(store.get(kind, namespace, name));
  }

  /** Answers at once, without faults and unlogged, as for another client. */
  public void perform(Call call) {
    verbs.answer(call, Target.of(decoded(call)));
  }

  /** Gives the code to refuse a call with, or 0. */
  public void refuse(ToIntFunction<Call> rule) {
    refusals = rule;
  }

  /** These calls take effect, but their answers never arrive. */
  public void loseAnswers(Predicate<Call> rule) {
    unanswered = rule;
  }

  public void delay(Predicate<Call> slow, Duration delay) {
    latency = call -> slow.test(call) ? delay : LATENCY;
  }

  /** For the watches that open from now on. */
  public void cutWatchesAfter(Duration time) {
    longestWatch = time;
  }

  public void kill() {
    down = true;
    List.copyOf(watches.values()).forEach(watch -> watch.end(new IOException("connection reset")));
  }

  public void revive() {
    down = false;
    store.forgetHistory();
  }

  private void tell(Store.Change change) {
    Stream.of("", ObjectMetas.of(change.object()).getName(), Verbs.nodeOf(change.object()))
        .distinct()
        .forEach(key -> watches.get(key).forEach(watch -> watch.tell(change)));
  }

  private static String decoded(Call call) {
    return java.net.URLDecoder.decode(call.uri(), UTF_8);
  }

  private Transport connect(ClusterAccess as, String agent) {
    Identity certificate = as.credentials().latest().identity();
    connections++;
    return new Connection(
        certificate != null
            ? Splitter.on(',')
                .withKeyValueSeparator('=')
                .split(certificate.certificate().getSubjectX500Principal().getName())
                .get("CN")
            : as.headers().isEmpty() ? "admin" : as.headers().get(0).getValue(),
        agent);
  }

  private final class Connection implements Transport {
    private final String user;
    private final String agent;
    private boolean closed;

    Connection(String user, String agent) {
      this.user = user;
      this.agent = agent;
    }

    @Override
    public Future<Response> send(Call call) {
      Instant sent = loop.now();
      return loop.sleep(latency.apply(call))
          .compose(
              arrived -> {
                if (unreachable()) {
                  return failedFuture(new IOException("connection refused"));
                }
                Response response;
                try {
                  checkRefusal(call);
                  response = new Response(200, verbs.answer(call, Target.of(decoded(call))), null);
                } catch (ApiException e) {
                  response =
                      new Response(
                          ApiException.code(e), Envelope.wrap(Kinds.STATUS, e.status()), null);
                }
                note(sent, call, response.code());
                return unanswered.test(call)
                    ? failedFuture(new IOException("connection reset"))
                    : succeededFuture(response);
              });
    }

    @Override
    public Cancellable stream(Call call, Listener listener) {
      Watch watch = new Watch(Target.of(decoded(call)), listener);
      // It is on its way, so the server sees it even if it is cancelled.
      loop.after(
          LATENCY,
          () -> {
            if (unreachable()) {
              watch.end(new IOException("connection refused"));
              return;
            }
            try {
              checkRefusal(call);
              note(loop.now(), call, 200);
              watch.open();
            } catch (ApiException e) {
              note(loop.now(), call, ApiException.code(e));
              watch.end(e);
            }
          });
      return watch::cancel;
    }

    @Override
    public void close() {
      connections -= closed ? 0 : 1;
      closed = true;
    }

    private boolean unreachable() {
      if (down) {
        refusedConnections.add(loop.now());
      }
      return closed || down;
    }

    private void checkRefusal(Call call) {
      int code = refusals.applyAsInt(call);
      if (code != 0) {
        throw new ApiException(code, "", "refused by the script");
      }
    }

    private void note(Instant time, Call call, int code) {
      String verb =
          switch (call.verb()) {
            case POST -> "create";
            case PUT -> "update";
            default -> Ascii.toLowerCase(call.verb().name());
          };
      JsonNode body =
          call.verb() == Call.Verb.PATCH
              ? Json.parse(call.body())
              : call.resource().equals("events")
                  ? ToJson.message(
                      Envelope.decode(Verbs.kindOf(Target.of(decoded(call))), call.body()))
                  : Json.MAPPER.missingNode();
      log.add(new Sent(time, user, agent, verb, decoded(call), code, body));
    }
  }

  private final class Watch {
    private final Target target;
    private final Kind<?> kind;
    private final Predicate<Message> selection;
    private final Transport.Listener listener;
    private final String key;
    private Cancellable expiry = Cancellable.NOTHING;
    private boolean over;

    Watch(Target target, Transport.Listener listener) {
      this.target = target;
      this.listener = listener;
      kind = Verbs.kindOf(target);
      selection = Verbs.selection(target);
      Selector fields = Selector.parseFields(target.param("fieldSelector"));
      key = fields.pinned("metadata.name").or(() -> fields.pinned("spec.nodeName")).orElse("");
    }

    void open() {
      if (over) {
        return;
      }
      listener.opened(true);
      Optional<List<Store.Change>> missed =
          store.since(Long.parseLong(target.param("resourceVersion")));
      if (missed.isEmpty()) {
        frame(
            "ERROR",
            Kinds.STATUS,
            new ApiException(410, "Expired", "too old resource version").status());
        return;
      }
      missed.get().forEach(this::tell);
      watches.put(key, this);
      Duration length = Duration.ofSeconds(Long.parseLong(target.param("timeoutSeconds")));
      expiry =
          length.compareTo(longestWatch) > 0
              ? loop.after(longestWatch, () -> end(new IOException("stream reset")))
              : loop.after(length, this::expire);
    }

    void tell(Store.Change change) {
      if (change.kind().equals(kind) && selection.test(change.object())) {
        frame(change.type(), kind, change.object());
      }
    }

    void cancel() {
      over = true;
      expiry.cancel();
      watches.remove(key, this);
    }

    void end(@Nullable Throwable failure) {
      if (!over) {
        cancel();
        listener.ended(failure);
      }
    }

    /** A bookmark comes last, so that the next watch need not list. */
    private void expire() {
      frame(
          "BOOKMARK",
          kind,
          PartialObjectMetadata.newBuilder()
              .setMetadata(
                  ObjectMeta.newBuilder().setResourceVersion(Long.toString(store.version())))
              .build());
      expiry = loop.after(LATENCY, () -> end(null));
    }

    private void frame(String type, Kind<?> of, Message object) {
      loop.after(
          LATENCY,
          () -> {
            if (!over) {
              listener.received(WatchFrames.encode(type, Envelope.wrap(of, object)));
            }
          });
    }
  }
}
