package io.hollowmark.node.server;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.node.pod.ContainerLog;
import io.hollowmark.node.pod.PodLookup;
import io.hollowmark.node.usage.Workloads;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Parameters;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.io.IOException;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers what a kubelet's port does, for callers that are already authorized. Confined to the
 * node's loop.
 */
public final class KubeletApi implements RequestHandler {
  private static final Logger LOG = LoggerFactory.getLogger(KubeletApi.class);
  static final Headers TEXT = Headers.of("content-type", "text/plain; charset=utf-8");

  private static final Map<String, String> NEEDS_PROCESS =
      ImmutableMap.of(
          "run", "run a command in", "attach", "attach to", "portForward", "forward a port to");

  private final Loop loop;
  private final PodLookup pods;
  private final Workloads workloads;
  private final UsageMeters meters;
  private final Set<LogStream> streams = new LinkedHashSet<>();

  /**
   * @param node as it is first registered
   */
  public KubeletApi(Loop loop, Node node, Instant started, PodLookup pods, Workloads workloads) {
    this.loop = loop;
    this.pods = pods;
    this.workloads = workloads;
    meters = new UsageMeters(node, started);
  }

  /** Breaks off the logs that are being followed, as the end of a kubelet does. */
  public void stop() {
    List.copyOf(streams).forEach(LogStream::breakOff);
  }

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    Answer answer = new Answer(response);
    Future.succeededFuture().compose(start -> route(request, answer)).onFailure(answer::fail);
    return answer;
  }

  private Future<Void> route(Request request, Answer answer) {
    List<String> path = Splitter.on('/').omitEmptyStrings().splitToList(request.path());
    String first = path.isEmpty() ? "" : path.get(0);
    if (first.equals("exec") && path.size() == 4) {
      ScriptedExec.answer(
          pods.commands(path.get(1), path.get(2), path.get(3)),
          request,
          parameters(request),
          answer.response);
      return succeededFuture();
    }
    if (NEEDS_PROCESS.containsKey(first)) {
      throw new BadInput(
          "a hollow node runs no processes, so there is nothing to "
              + NEEDS_PROCESS.get(first)
              + "; kubectl logs tells what the container has done");
    }
    if (!request.method().equals("GET")) {
      throw new ApiException(405, "MethodNotAllowed", "405: Method Not Allowed");
    }
    Parameters query = parameters(request);
    if (first.equals("containerLogs") && path.size() == 4) {
      LogOptions options = LogOptions.parse(query, loop.now());
      return pods.log(path.get(1), path.get(2), path.get(3), options.previous())
          .compose(log -> stream(log, options, answer));
    }
    return switch (String.join("/", path)) {
      case "healthz", "healthz/ping", "healthz/log", "healthz/syncloop" ->
          answer.send(200, TEXT, ByteString.copyFromUtf8("ok"));
      case "pods" -> pods.readAll().compose(all -> answer.json(podList(all)));
      case "stats/summary" ->
          sample(query.all("pod")).compose(sample -> answer.json(StatsSummary.of(sample)));
      case "metrics/resource" ->
          sample(List.of())
              .compose(
                  sample ->
                      answer.send(
                          200,
                          ResourceMetrics.HEADERS,
                          ByteString.copyFromUtf8(ResourceMetrics.of(sample))));
      default -> throw new ApiException(404, "NotFound", "404 page not found");
    };
  }

  private Future<Void> stream(Supplier<ContainerLog> log, LogOptions options, Answer answer) {
    if (!answer.cancelled) {
      LogStream stream = new LogStream(log, options, answer.response, loop, streams::remove);
      streams.add(stream);
      answer.stream = stream;
      stream.start();
    }
    return succeededFuture();
  }

  /**
   * @param uids the pods to describe; all if it is empty
   */
  private Future<UsageMeters.NodeSample> sample(List<String> uids) {
    return workloads
        .watch(loop)
        .map(
            known ->
                meters.sample(
                    pods.running(), uid -> uids.isEmpty() || uids.contains(uid), loop.now()));
  }

  private static Parameters parameters(Request request) {
    try {
      return request.parameters();
    } catch (IllegalArgumentException e) {
      throw new BadInput("the URL cannot be decoded: " + e.getMessage(), e);
    }
  }

  private static JsonNode podList(List<Pod> pods) {
    ObjectNode list = Json.object().put("kind", "PodList").put("apiVersion", "v1");
    list.putObject("metadata");
    list.putArray("items").addAll(Lists.transform(pods, ToJson::message));
    return list;
  }

  /** A response that takes nothing more once its caller has left. */
  private static final class Answer implements Exchange {
    private final ResponseWriter response;
    private @Nullable LogStream stream;
    private boolean cancelled;

    Answer(ResponseWriter response) {
      this.response = response;
    }

    @Override
    public void cancel() {
      cancelled = true;
      if (stream != null) {
        stream.stop();
      }
    }

    Future<Void> json(JsonNode document) {
      return send(200, Headers.of("content-type", "application/json"), Json.bytes(document));
    }

    @CanIgnoreReturnValue
    Future<Void> send(int code, Headers headers, ByteString body) {
      if (!cancelled) {
        response.send(code, headers, body);
      }
      return succeededFuture();
    }

    void fail(Throwable cause) {
      int code = cause instanceof BadInput ? 400 : ApiException.code(cause);
      if (code == 0 && !(cause instanceof IOException)) {
        LOG.error("a request to a node failed", cause);
      }
      send(
          code == 0 ? 500 : code,
          TEXT,
          ByteString.copyFromUtf8(String.valueOf(cause.getMessage())));
    }
  }
}
