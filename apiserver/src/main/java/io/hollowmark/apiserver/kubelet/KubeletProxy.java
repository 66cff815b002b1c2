package io.hollowmark.apiserver.kubelet;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import com.google.common.escape.Escaper;
import com.google.common.net.UrlEscapers;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.http.Body;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Serves the subresources of pods and nodes that a kubelet answers. */
public final class KubeletProxy {
  private static final Map<String, String> POD_PATHS =
      ImmutableMap.of(
          "log", "containerLogs", "exec", "exec", "attach", "attach", "portforward", "portForward");
  private static final Set<String> UPGRADE = ImmutableSet.of("upgrade", "sec-websocket-protocol");
  private static final Escaper SEGMENT = UrlEscapers.urlPathSegmentEscaper();

  private final WatchCaches caches;
  private final Kubelets kubelets;
  private final Loop loop;

  public KubeletProxy(WatchCaches caches, Kubelets kubelets, Loop loop) {
    this.caches = caches;
    this.kubelets = kubelets;
    this.loop = loop;
  }

  /** The subresources of this kind that it serves, with the kind of each one's options. */
  public static Map<String, String> subresources(Kind<?> kind) {
    return kind.equals(Kinds.POD)
        ? ImmutableMap.of(
            "attach",
            "PodAttachOptions",
            "exec",
            "PodExecOptions",
            "log",
            "Pod",
            "portforward",
            "PodPortForwardOptions")
        : kind.equals(Kinds.NODE)
            ? ImmutableMap.of("proxy", "NodeProxyOptions")
            : ImmutableMap.of();
  }

  /** Those of one of its subresources, for discovery. */
  public static List<String> verbs(String subresource) {
    return switch (subresource) {
      case "log" -> List.of("get");
      case "proxy" -> List.of("create", "delete", "get", "patch", "update");
      default -> List.of("create", "get");
    };
  }

  public static boolean serves(RequestInfo request) {
    return request.group().isEmpty()
        && request.version().equals("v1")
        && (request.resource().equals("pods")
            ? POD_PATHS.containsKey(request.subresource()) && !request.namespace().isEmpty()
            : request.resource().equals("nodes")
                && request.subresource().equals("proxy")
                && request.namespace().isEmpty());
  }

  /** Completes when the answer ends. */
  public Future<Void> serve(Request http, RequestInfo request, Reply reply) {
    String query = http.query().isEmpty() ? "" : "?" + http.query();
    if (request.resource().equals("nodes")) {
      // The name may come with a scheme and a port.
      List<String> parts = Splitter.on(':').splitToList(request.name());
      String node = parts.get(parts.size() == 3 ? 1 : 0);
      if (parts.size() > 3
          || (parts.size() > 1 && !parts.get(parts.size() - 1).matches("\\d{0,5}"))) {
        throw new BadInput("invalid node request \"" + request.name() + "\"");
      }
      if (caches.of(Kinds.NODE.plural()).get(node) == null) {
        throw StatusErrors.notFound(Kinds.NODE, node);
      }
      Iterable<String> rest =
          Iterables.skip(Splitter.on('/').omitEmptyStrings().split(request.path()), 5);
      return forward(node, http, "/" + String.join("/", rest) + query, reply);
    }
    boolean log = request.subresource().equals("log");
    if (log && request.verb() != Call.Verb.GET) {
      throw RequestInfo.wrongMethod();
    }
    Pod pod = caches.find(Kinds.POD, request.namespace(), request.name());
    if (pod == null) {
      throw StatusErrors.notFound(Kinds.POD, request.name());
    }
    String path =
        Stream.of(
                POD_PATHS.get(request.subresource()),
                request.namespace(),
                request.name(),
                request.subresource().equals("portforward")
                    ? ""
                    : container(pod, request.param("container")))
            .map(SEGMENT::escape)
            .collect(Collectors.joining("/", "/", ""));
    if (!pod.getSpec().getNodeName().isEmpty()) {
      return forward(
          pod.getSpec().getNodeName(), http, path + (log ? query : streams(request)), reply);
    }
    if (!log) {
      throw new BadInput("pod " + request.name() + " does not have a host assigned");
    }
    reply.send(204, "text/plain", ByteString.EMPTY);
    return succeededFuture();
  }

  /** The query of an exec, by a kubelet's names. */
  private static String streams(RequestInfo request) {
    Call query = Call.path("");
    request.params().all("command").forEach(word -> query.param("command", word));
    ImmutableMap.of("stdout", "output", "stderr", "error", "tty", "tty")
        .forEach((ours, theirs) -> query.param(theirs, request.flag(ours) ? "1" : ""));
    return query.uri();
  }

  private static String container(Pod pod, String wanted) {
    PodSpec spec = pod.getSpec();
    if (wanted.isEmpty() && spec.getContainersCount() == 1) {
      return spec.getContainers(0).getName();
    }
    List<String> names =
        Streams.concat(
                spec.getInitContainersList().stream().map(Container::getName),
                spec.getContainersList().stream().map(Container::getName),
                spec.getEphemeralContainersList().stream()
                    .map(each -> each.getEphemeralContainerCommon().getName()))
            .toList();
    if (!names.contains(wanted)) {
      String name = pod.getMetadata().getName();
      throw new BadInput(
          wanted.isEmpty()
              ? "a container name must be specified for pod "
                  + name
                  + ", choose one of: ["
                  + String.join(" ", names)
                  + "]"
              : "container " + wanted + " is not valid for pod " + name);
    }
    return wanted;
  }

  private Future<Void> forward(String node, Request http, String uri, Reply reply) {
    RequestHandler kubelet = kubelets.connect(node, loop);
    if (kubelet == null) {
      throw unreachable(
          node, "it does not run in this server's process, and the server dials no address");
    }
    Relay relay = new Relay(node, reply);
    Headers upgrade =
        new Headers(
            http.headers().entries().stream()
                .filter(header -> UPGRADE.contains(header.getKey()))
                .toList());
    relay.exchange =
        kubelet.handle(
            new Request(http.method(), uri, upgrade, Body.of(ByteString.EMPTY), null), relay);
    return relay.done.future();
  }

  private static ApiException unreachable(String node, @Nullable String why) {
    return new ApiException(
        503, "ServiceUnavailable", "cannot reach the kubelet of " + node + ": " + why);
  }

  /** Passes a kubelet's answer on, and turns its refusal into a Status. */
  private static final class Relay implements ResponseWriter {
    private final String node;
    private final Reply reply;
    private final Promise<Void> done = Promise.promise();
    private Exchange exchange = Exchange.DONE;

    Relay(String node, Reply reply) {
      this.node = node;
      this.reply = reply;
    }

    @Override
    public void send(int code, Headers headers, ByteString body) {
      if (code == 200) {
        reply.send(code, contentType(headers), body);
        done.tryComplete();
      } else if (code == 503) {
        done.tryFail(unreachable(node, body.toStringUtf8()));
      } else {
        String reason =
            switch (code) {
              case 400 -> "BadRequest";
              case 404 -> "NotFound";
              case 405 -> "MethodNotAllowed";
              default -> "InternalError";
            };
        done.tryFail(new ApiException(code, reason, body.toStringUtf8()));
      }
    }

    @Override
    public void begin(int code, Headers headers) {
      reply.begin(
          code,
          headers,
          () -> exchange.resume(),
          () -> {
            exchange.cancel();
            done.tryComplete();
          });
    }

    @Override
    public void write(List<ByteString> parts) {
      reply.writer().write(parts);
    }

    @Override
    public boolean full() {
      return reply.writer().full();
    }

    @Override
    public void end() {
      reply.writer().end();
      done.tryComplete();
    }

    @Override
    public void abort(Throwable cause) {
      done.tryFail(unreachable(node, cause.getMessage()));
    }

    private static String contentType(Headers headers) {
      return requireNonNullElse(headers.get("content-type"), "text/plain");
    }
  }
}
