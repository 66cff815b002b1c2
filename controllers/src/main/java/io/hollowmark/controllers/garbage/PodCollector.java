package io.hollowmark.controllers.garbage;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.CachedParts;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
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
public final class PodCollector {
  private static final Duration PERIOD = Duration.ofSeconds(20);
  private static final Duration QUARANTINE = Duration.ofSeconds(40);
  private static final int ENDED_KEPT = 12_500;
  private static final String ENDED = "ended";

  private final Writer writer;
  private final Informer<Node> nodes;
  private final Informer.Index<Pod> byNode;
  private final Informer.Index<Pod> ended;
  private final WorkQueue lostNodes;
  private final WorkQueue sweep;

  public PodCollector(InformerFactory caches, WorkQueues queues, Writer writer) {
    this.writer = writer;
    nodes = caches.of(Kinds.NODE);
    byNode = caches.of(Kinds.POD).index(CachedParts.POD_NODE);
    ended = caches.of(Kinds.POD).index(pod -> Pods.finished(pod) ? ENDED : "");
    lostNodes = queues.create("lost node", this::clear);
    sweep = queues.create("ended pods", key -> sweep());
    sweep.add("");
    nodes.listen(
        (before, after) -> {
          if (after == null) {
            lostNodes.addAfter(ObjectMetas.key(requireNonNull(before)), QUARANTINE);
          } else {
            lostNodes.dropAlarm(ObjectMetas.key(after));
          }
        });
    caches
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
    return writer
        .client()
        .get(Kinds.NODE, "", node)
        .<Void>mapEmpty()
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? Writer.each(byNode.get(node), this::failAndRemove)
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
          writer.now());
    }
    return writer.patchStatus(Kinds.POD, pod, failed.build()).compose(marked -> remove(pod));
  }

  private Future<?> sweep() {
    sweep.addAfter("", PERIOD);
    int excess = ended.get(ENDED).size() - ENDED_KEPT;
    return excess <= 0
        ? Future.succeededFuture()
        : Writer.each(
            ended.get(ENDED).stream()
                .sorted(
                    Comparator.comparingLong(
                        pod -> pod.getMetadata().getCreationTimestamp().getSeconds()))
                .limit(excess)
                .toList(),
            this::remove);
  }

  private Future<Void> remove(Pod pod) {
    return writer.delete(
        Kinds.POD, pod.getMetadata(), DeleteOptions.newBuilder().setGracePeriodSeconds(0));
  }
}
