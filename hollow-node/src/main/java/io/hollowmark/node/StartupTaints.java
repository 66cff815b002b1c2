package io.hollowmark.node;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StrategicDiff;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Taints that a new Node has only until they are lifted. Like the API, it knows a taint by its key
 * and effect.
 */
record StartupTaints(List<Taint> taints) {
  private static final Backoff AFTER_CONFLICT =
      new Backoff(Duration.ofMillis(10), Duration.ofSeconds(7), 0);

  static final StartupTaints NONE = new StartupTaints(List.of());

  StartupTaints {
    taints = List.copyOf(taints);
  }

  /** All that the Node is created with. */
  List<Taint> beside(List<Taint> lasting) {
    return Stream.concat(without(lasting).stream(), taints.stream()).toList();
  }

  /** Succeeds also if the Node is gone. */
  Future<Void> lift(ApiClient adminClient, String name) {
    return lift(adminClient, name, 0);
  }

  private Future<Void> lift(ApiClient adminClient, String name, int conflicts) {
    return taints.isEmpty()
        ? succeededFuture()
        : Retries.patiently(
                adminClient.loop(),
                () ->
                    adminClient
                        .get(Kinds.NODE, "", name)
                        .compose(node -> liftFrom(node, adminClient)))
            .recover(ApiException.ignoring(404))
            .recover(
                failure ->
                    ApiException.code(failure) == 409
                        ? adminClient
                            .loop()
                            .sleep(AFTER_CONFLICT.delay(conflicts))
                            .compose(due -> lift(adminClient, name, conflicts + 1))
                        : failedFuture(failure));
  }

  private Future<Void> liftFrom(Node node, ApiClient adminClient) {
    Node.Builder lifted = node.toBuilder();
    lifted.getSpecBuilder().clearTaints().addAllTaints(without(node.getSpec().getTaintsList()));
    ObjectNode patch = StrategicDiff.between(node, lifted.build());
    if (patch.isEmpty() || !HollowLabels.isHollow(node)) {
      return succeededFuture();
    }
    // Taints are replaced as a whole, so one that a controller adds meanwhile would be lost.
    patch
        .withObjectProperty("metadata")
        .put("resourceVersion", node.getMetadata().getResourceVersion());
    return adminClient.patch(Kinds.NODE, node.getMetadata(), PatchType.STRATEGIC, patch).mapEmpty();
  }

  private List<Taint> without(List<Taint> all) {
    return all.stream()
        .filter(
            each ->
                taints.stream()
                    .noneMatch(
                        own ->
                            own.getKey().equals(each.getKey())
                                && own.getEffect().equals(each.getEffect())))
        .toList();
  }
}
