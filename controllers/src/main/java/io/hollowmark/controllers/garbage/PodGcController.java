package io.hollowmark.controllers.garbage;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Every 20 s, removes the pods that no kubelet will: the oldest ended ones past 12,500, deleted
 * ones without a node or on a node that is out of service, and those of a node that has been gone
 * for 40 s.
 */
public final class PodGcController {
  private static final Duration PERIOD = Duration.ofSeconds(20);
  private static final Duration QUARANTINE = Duration.ofSeconds(40);
  private static final int ENDED_KEPT = 12_500;
  private static final String OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";
  private static final String YES = "yes";

  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer.Index<Pod> byNode;
  private final Informer.Index<Pod> ended;
  private final Informer.Index<Pod> terminating;

  /** Nodes that pods may name and that may be gone, for the next run to look at. */
  private final Set<String> suspects = new LinkedHashSet<>();

  /** When the quarantine of each missing node ends. */
  private final Map<String, Instant> quarantined = new LinkedHashMap<>();

  public PodGcController(InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    Informer<Pod> pods = informers.of(Kinds.POD);
    byNode = pods.index(InformerTransforms.POD_NODE);
    ended = pods.index(pod -> Pods.finished(pod) ? YES : "");
    terminating = pods.index(pod -> Pods.terminating(pod) ? YES : "");
    nodes.listen(
        (before, after) -> {
          if (after == null) {
            suspects.add(ObjectMetas.key(requireNonNull(before)));
          }
        });
    pods.listen(
        (before, after) -> {
          String node = after == null ? "" : after.getSpec().getNodeName();
          if (!node.isEmpty() && nodes.get(node) == null) {
            suspects.add(node);
          }
        });
    queues.every("podgc", PERIOD, this::collect);
  }

  /** What fails is tried again in the next run. */
  private Future<?> collect() {
    return ControllerClient.each(excessEnded(), pod -> failAndRemove(pod, false))
        .transform(
            done ->
                ControllerClient.each(
                    terminating.get(YES).stream().filter(this::abandoned).toList(),
                    pod -> failAndRemove(pod, false)))
        .transform(done -> ControllerClient.inTurn(pastQuarantine(), this::collectNode));
  }

  private List<Pod> excessEnded() {
    int excess = ended.get(YES).size() - ENDED_KEPT;
    return excess <= 0
        ? List.of()
        : ended.get(YES).stream()
            .sorted(
                Comparator.comparingLong(
                    pod -> pod.getMetadata().getCreationTimestamp().getSeconds()))
            .limit(excess)
            .toList();
  }

  private boolean abandoned(Pod pod) {
    Node node = nodes.get(pod.getSpec().getNodeName());
    return node == null
        ? pod.getSpec().getNodeName().isEmpty()
        : !Nodes.ready(node)
            && node.getSpec().getTaintsList().stream()
                .anyMatch(taint -> taint.getKey().equals(OUT_OF_SERVICE));
  }

  private List<String> pastQuarantine() {
    Instant now = client.now();
    suspects.forEach(node -> quarantined.putIfAbsent(node, now.plus(QUARANTINE)));
    suspects.clear();
    quarantined.keySet().removeIf(node -> nodes.get(node) != null || byNode.get(node).isEmpty());
    return List.copyOf(Maps.filterValues(quarantined, end -> !end.isAfter(now)).keySet());
  }

  private Future<?> collectNode(String node) {
    return client
        .api()
        .get(Kinds.NODE, "", node)
        .<Void>mapEmpty()
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? ControllerClient.inTurn(byNode.get(node), pod -> failAndRemove(pod, true))
                    : Future.failedFuture(failure));
  }

  private Future<Void> failAndRemove(Pod pod, boolean nodeIsGone) {
    Pod.Builder failed = pod.toBuilder();
    if (!Pods.finished(pod)) {
      failed.getStatusBuilder().setPhase("Failed");
      if (nodeIsGone) {
        Conditions.set(
            failed.getStatusBuilder(),
            "DisruptionTarget",
            "True",
            "DeletionByPodGC",
            "PodGC: node no longer exists",
            client.now());
      }
    }
    return client
        .patchStatus(Kinds.POD, pod, failed.build())
        .compose(
            marked ->
                client.delete(
                    Kinds.POD,
                    pod.getMetadata(),
                    DeleteOptions.newBuilder().setGracePeriodSeconds(0)))
        .recover(ApiException.ignoring(404));
  }
}
