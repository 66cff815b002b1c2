package io.hollowmark.controllers.nodes;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Deletes a pod once it has outstayed what it tolerates of its node's NoExecute taints. */
public final class TaintEvictionController implements Reconciler<String> {
  /** Upstream gives each eviction a goroutine, so only the client's rate limits them. */
  private static final QueueOptions QUEUE = QueueOptions.of("taint-eviction", Integer.MAX_VALUE);

  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer<Pod> pods;
  private final WorkQueue queue;

  /** When each pod was first seen under such a taint. */
  private final Map<String, Instant> since = new LinkedHashMap<>();

  public TaintEvictionController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    pods = informers.of(Kinds.POD);
    Informer.Index<Pod> byNode = pods.index(InformerTransforms.POD_NODE);
    queue = queues.create(QUEUE, this);
    nodes.listen(
        (before, after) -> {
          if (after != null && !taints(before).equals(taints(after))) {
            byNode.get(ObjectMetas.key(after)).forEach(pod -> queue.add(ObjectMetas.key(pod)));
          }
        });
    pods.listen(
        (before, after) -> {
          if (after == null) {
            cancelEviction(ObjectMetas.key(requireNonNull(before)));
          } else if (!taints(nodes.get(after.getSpec().getNodeName())).isEmpty()) {
            queue.add(ObjectMetas.key(after));
          }
        });
  }

  /** How long a pod may stay; empty for ever. */
  static Optional<Duration> tolerationTime(List<Taint> taints, List<Toleration> tolerations) {
    return taints.stream()
        .flatMap(
            taint -> {
              Optional<Toleration> used =
                  tolerations.stream()
                      .filter(toleration -> Taints.tolerates(toleration, taint))
                      .findFirst();
              return used.isEmpty()
                  ? Stream.of(0L)
                  : used
                      .filter(Toleration::hasTolerationSeconds)
                      .map(Toleration::getTolerationSeconds)
                      .stream();
            })
        .min(Comparator.naturalOrder())
        .map(seconds -> Duration.ofSeconds(Longs.constrainToRange(seconds, 0, Integer.MAX_VALUE)));
  }

  private static List<Taint> taints(@Nullable Node node) {
    return node == null
        ? List.of()
        : node.getSpec().getTaintsList().stream()
            .filter(taint -> taint.getEffect().equals(Taints.NO_EXECUTE))
            .toList();
  }

  @Override
  public Future<?> reconcile(String key) {
    Pod pod = pods.get(key);
    Optional<Duration> stay =
        pod == null || Pods.terminating(pod)
            ? Optional.empty()
            : tolerationTime(
                taints(nodes.get(pod.getSpec().getNodeName())), pod.getSpec().getTolerationsList());
    if (pod == null || stay.isEmpty()) {
      cancelEviction(key);
      return Future.succeededFuture();
    }
    Instant due = since.computeIfAbsent(key, unused -> client.now()).plus(stay.get());
    if (due.isAfter(client.now())) {
      queue.addAt(key, due);
      return Future.succeededFuture();
    }
    client.normal(
        Kinds.POD, pod.getMetadata(), "TaintManagerEviction", "Marking for deletion Pod " + key);
    return client
        .api()
        .get(Kinds.POD, pod.getMetadata().getNamespace(), pod.getMetadata().getName())
        .compose(
            latest ->
                !latest.getMetadata().getUid().equals(pod.getMetadata().getUid())
                    ? Future.<Void>succeededFuture()
                    : client
                        .setCondition(
                            latest,
                            "DisruptionTarget",
                            "True",
                            "DeletionByTaintManager",
                            "Taint manager: deleting due to NoExecute taint")
                        .compose(marked -> client.delete(Kinds.POD, pod.getMetadata())))
        .recover(ApiException.ignoring(404));
  }

  private void cancelEviction(String key) {
    if (since.remove(key) != null) {
      queue.cancelDelayed(key);
    }
  }
}
