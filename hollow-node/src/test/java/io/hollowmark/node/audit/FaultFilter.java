package io.hollowmark.node.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.client.ApiException;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.ForwardingResponseWriter;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Loop;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/**
 * Stands in front of a server's handler. It delays and logs each request, and fails it if a rule
 * says so. A rule sees the request's {@linkplain AuditEvent#what verb and resource}.
 */
public final class FaultFilter implements RequestHandler {
  private static final Duration LATENCY = Duration.ofMillis(2);

  private final RequestHandler next;
  private final Loop loop;
  private final List<AuditEvent> log = new ArrayList<>();
  private final List<Instant> refusedConnections = new ArrayList<>();
  private final Set<Filtered> watches = new LinkedHashSet<>();
  private ToIntFunction<String> refusals = what -> 0;
  private Predicate<String> unanswered = what -> false;
  private Function<String, Duration> latency = what -> LATENCY;
  private Function<String, Duration> answerLatency = what -> Duration.ZERO;
  private Duration longestWatch = Duration.ofDays(1);
  private boolean down;

  FaultFilter(RequestHandler next, Loop loop) {
    this.next = next;
    this.loop = loop;
  }

  /** The rule gives the status code to refuse a request with, or 0. */
  public void refuse(ToIntFunction<String> rule) {
    refusals = rule;
  }

  /** These requests take effect, but their answers never arrive. Watches are left alone. */
  public void loseAnswers(Predicate<String> rule) {
    unanswered = rule;
  }

  /** Watches are left alone. */
  public void delay(Predicate<String> slow, Duration delay) {
    latency = what -> slow.test(what) ? delay : LATENCY;
  }

  /** These requests take effect at once, and their answers come late. */
  public void delayAnswers(Predicate<String> slow, Duration delay) {
    answerLatency = what -> slow.test(what) ? delay : Duration.ZERO;
  }

  /** Holds for the watches that open from now on. */
  public void cutWatchesAfter(Duration time) {
    longestWatch = time;
  }

  /** When requests came while the server was down. */
  public List<Instant> refusedConnections() {
    return refusedConnections;
  }

  public int openWatches() {
    return watches.size();
  }

  List<AuditEvent> log() {
    return log;
  }

  void setDown(boolean isDown) {
    down = isDown;
    if (down) {
      List.copyOf(watches).forEach(Filtered::reset);
    }
  }

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    return new Filtered(request, response);
  }

  /** One request. It reaches the server even if its caller leaves while it is on its way. */
  private final class Filtered extends ForwardingResponseWriter implements Exchange {
    private final Instant sent = loop.now();
    private final Request request;
    private final RequestInfo info;
    private final String what;
    private final boolean watch;
    private Exchange exchange = Exchange.DONE;
    private Cancellable cut = Cancellable.NOTHING;
    private boolean cancelled;

    Filtered(Request request, ResponseWriter response) {
      super(response);
      this.request = request;
      info = RequestInfo.of(request);
      what = AuditEvent.what(info.rbacVerb(), info);
      watch = info.rbacVerb().equals("watch");
      loop.after(watch ? LATENCY : latency.apply(what), this::arrive);
    }

    private void arrive() {
      if (down) {
        refusedConnections.add(loop.now());
        abort(new IOException("connection refused"));
        return;
      }
      int code = refusals.applyAsInt(what);
      if (code != 0) {
        send(
            code,
            Headers.NONE,
            Envelope.wrap(
                Kinds.STATUS, new ApiException(code, "", "refused by the test").status()));
        return;
      }
      if (watch) {
        watches.add(this);
        cut = loop.after(longestWatch, this::reset);
      }
      exchange = next.handle(request, this);
      if (watch && cancelled) {
        cancel();
      }
    }

    @Override
    protected void answering(int code) {
      String impersonated = request.header("impersonate-user");
      log.add(
          new AuditEvent(
              sent,
              impersonated != null ? impersonated : request.peer().commonName(),
              request.header("user-agent"),
              info.rbacVerb(),
              URLDecoder.decode(request.uri(), UTF_8),
              code,
              body()));
    }

    /** Only patches and Events are kept. */
    private JsonNode body() {
      ByteString bytes = request.body().read(Integer.MAX_VALUE).result();
      if (info.rbacVerb().equals("patch")) {
        return Json.parse(bytes);
      }
      Kind<?> event = info.group().isEmpty() ? Kinds.EVENT : Kinds.EVENT_V1;
      return what.equals("create events")
          ? ToJson.message(Envelope.decode(event, bytes))
          : Json.MAPPER.missingNode();
    }

    @Override
    public void send(int code, Headers headers, ByteString body) {
      forget();
      if (!watch && unanswered.test(what)) {
        answering(code);
        abort(new IOException("connection reset"));
      } else if (answerLatency.apply(what).isZero()) {
        super.send(code, headers, body);
      } else {
        loop.after(answerLatency.apply(what), () -> super.send(code, headers, body));
      }
    }

    @Override
    public void end() {
      forget();
      super.end();
    }

    @Override
    public void abort(Throwable cause) {
      forget();
      super.abort(cause);
    }

    @Override
    public void cancel() {
      cancelled = true;
      forget();
      exchange.cancel();
    }

    @Override
    public void resume() {
      exchange.resume();
    }

    private void reset() {
      exchange.cancel();
      abort(new IOException("connection reset"));
    }

    private void forget() {
      watches.remove(this);
      cut.cancel();
    }
  }
}
