package io.hollowmark.apiserver;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.Store;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Serves {@code /healthz}, {@code /livez} and {@code /readyz}, and each check below them, under
 * upstream's names. Only the store can fail: the server listens from the end of its start-up to the
 * beginning of its shutdown, so no hook is pending while it answers.
 */
final class HealthChecks {
  private static final String TEXT = "text/plain; charset=utf-8";
  private static final Pattern PATH = Pattern.compile("/(healthz|livez|readyz)(?:/(.*))?");
  private static final Set<String> OF_THE_STORE = ImmutableSet.of("etcd", "etcd-readiness");
  private static final Set<String> ONLY_READINESS =
      ImmutableSet.of("etcd-readiness", "informer-sync", "shutdown");
  private static final List<String> CHECKS =
      List.of(
          "ping",
          "log",
          "etcd",
          "etcd-readiness",
          "informer-sync",
          "poststarthook/start-apiextensions-informers",
          "poststarthook/start-apiextensions-controllers",
          "poststarthook/crd-informer-synced",
          "poststarthook/start-system-namespaces-controller",
          "poststarthook/start-cluster-authentication-info-controller",
          "poststarthook/start-service-ip-repair-controllers",
          "poststarthook/rbac/bootstrap-roles",
          "poststarthook/scheduling/bootstrap-system-priority-classes",
          "poststarthook/bootstrap-controller",
          "poststarthook/start-kubernetes-service-cidr-controller",
          "poststarthook/start-apiserver-admission-initializer",
          "poststarthook/generic-apiserver-start-informers",
          "autoregister-completion",
          "shutdown");

  private final Store store;

  HealthChecks(Store store) {
    this.store = store;
  }

  static boolean serves(RequestInfo request) {
    return request.resource().isEmpty() && PATH.matcher(request.path()).matches();
  }

  void serve(RequestInfo request, Reply reply) {
    List<String> parts = Splitter.on('/').limit(2).splitToList(request.path().substring(1));
    String endpoint = parts.get(0);
    List<String> checks =
        CHECKS.stream()
            .filter(check -> endpoint.equals("readyz") || !ONLY_READINESS.contains(check))
            .toList();
    if (parts.size() == 1) {
      List<String> excluded = request.params().all("exclude");
      storeAnswers(checks.stream().filter(check -> !excluded.contains(check)).toList())
          .onSuccess(
              healthy ->
                  send(
                      reply,
                      healthy,
                      healthy && !request.params().has("verbose")
                          ? "ok"
                          : lines(checks, excluded, healthy)
                              + endpoint
                              + (healthy ? " check passed\n" : " check failed\n")));
    } else if (checks.contains(parts.get(1))) {
      storeAnswers(List.of(parts.get(1)))
          .onSuccess(
              healthy ->
                  send(
                      reply,
                      healthy,
                      healthy ? "ok" : "internal server error: the store does not answer\n"));
    } else {
      throw StatusErrors.noSuchPath();
    }
  }

  /** True too if none of the checks asks it. */
  private Future<Boolean> storeAnswers(List<String> checks) {
    return checks.stream().anyMatch(OF_THE_STORE::contains)
        ? store.catchUp().map(true).otherwise(false)
        : succeededFuture(true);
  }

  private static String lines(List<String> checks, List<String> excluded, boolean healthy) {
    StringBuilder text = new StringBuilder();
    for (String check : checks) {
      text.append(
          excluded.contains(check)
              ? "[+]" + check + " excluded: ok\n"
              : healthy || !OF_THE_STORE.contains(check)
                  ? "[+]" + check + " ok\n"
                  : "[-]" + check + " failed: reason withheld\n");
    }
    String unknown =
        excluded.stream()
            .filter(check -> !checks.contains(check))
            .map(check -> Json.object().textNode(check).toString())
            .collect(joining(","));
    return text
        + (unknown.isEmpty()
            ? ""
            : "warn: some health checks cannot be excluded: no matches for " + unknown + "\n");
  }

  private static void send(Reply reply, boolean healthy, String text) {
    reply.send(healthy ? 200 : 500, TEXT, ByteString.copyFromUtf8(text));
  }
}
