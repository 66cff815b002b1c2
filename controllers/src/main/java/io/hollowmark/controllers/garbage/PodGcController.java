package io.hollowmark.controllers.garbage;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.Future;
import java.time.Duration;
import java.util.Comparator;

/**
 * Removes the pods of nodes that have been gone for 40 s, and the oldest ended pods past 12,500.
 */
public final class PodGcController {
  private static final Duration PERIOD = Duration.ofSeconds(20);
  private static final Duration QUARANTINE = Duration.ofSeconds(40);
  private static final int ENDED_KEPT = 12_500;
  private static final String ENDED = "ended";

  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer.Index<Pod> byNode;
  private final Informer.Index<Pod> ended;
  private final WorkQueue lostNodes;
  private final WorkQueue sweep;

  public PodGcController(InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    byNode = informers.of(Kinds.POD).index(InformerTransforms.POD_NODE);
    ended = informers.of(Kinds.POD).index(pod -> Pods.finished(pod) ? ENDED : "");
    lostNodes = queues.create("lost node", this::clear);
    sweep = queues.create("ended pods", key -> sweep());
    sweep.add("");
    nodes.listen(
        (before, after) -> {
          if (after == null) {
            lostNodes.addAfter(ObjectMetas.key(requireNonNull(before)), QUARANTINE);
          } else {
            lostNodes.cancelDelayed(ObjectMetas.key(after));
          }
        });
    informers
        .of(Kinds.POD)
        .listen(
            (before, after) -> {
              String node = after == null ? "" : after.getSpec().getNodeName();
              if (!node.isEmpty() && nodes.get(node) == null) {
                lostNodes.addAfter(node, QUARANTINE);
              }
            });
  }

  private Future<?> clear(String node) {
    if (nodes.get(node) != null || byNode.get(node).isEmpty()) {
      return Future.succeededFuture();
    }
    return client
        .api()
        .get(Kinds.NODE, "", node)
        .<Void>mapEmpty()
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? ControllerClient.each(byNode.get(node), this::failAndRemove)
                    : Future.failedFuture(failure));
  }

  private Future<Void> failAndRemove(Pod pod) {
    Pod.Builder failed = pod.toBuilder();
    if (!Pods.finished(pod)) {
      Conditions.set(
          failed.getStatusBuilder().setPhase("Failed"),
          "DisruptionTarget",
          "True",
          "DeletionByPodGC",
          "PodGC: node no longer exists",
          client.now());
    }
    return client.patchStatus(Kinds.POD, pod, failed.build()).compose(marked -> remove(pod));
  }

  private Future<?> sweep() {
    sweep.addAfter("", PERIOD);
    int excess = ended.get(ENDED).size() - ENDED_KEPT;
    return excess <= 0
        ? Future.succeededFuture()
        : ControllerClient.each(
            ended.get(ENDED).stream()
                .sorted(
                    Comparator.comparingLong(
                        pod -> pod.getMetadata().getCreationTimestamp().getSeconds()))
                .limit(excess)
                .toList(),
            this::remove);
  }

  private Future<Void> remove(Pod pod) {
    return client.delete(
        Kinds.POD, pod.getMetadata(), DeleteOptions.newBuilder().setGracePeriodSeconds(0));
  }
}
