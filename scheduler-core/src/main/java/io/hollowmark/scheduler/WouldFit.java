package io.hollowmark.scheduler;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.scheduler.cycle.Filtering;
import io.hollowmark.scheduler.dispatch.DryRunApiDispatcher;
import io.hollowmark.scheduler.dispatch.SchedulingLoop;
import io.hollowmark.scheduler.state.CachedNode;
import io.hollowmark.scheduler.state.PendingPod;
import io.hollowmark.scheduler.state.SchedulerCache;
import java.util.List;

/** Asks the default filters about one pod and one node, without a cluster. Safe for any thread. */
public final class WouldFit {
  private WouldFit() {}

  /**
   * Why the pod would not fit beside these pods, in kube-scheduler's words; empty if it would. The
   * node is taken to be the whole cluster. Volumes are not judged, and nor is a node that the pod
   * is already bound to.
   */
  public static List<String> reasons(Pod pod, Node node, List<Pod> podsOnNode) {
    SchedulingLoop schedulingLoop =
        SchedulerSettings.DEFAULT.schedulingLoop(
            new SimulatedLoop(), new DryRunApiDispatcher(), RandomStreams.of(0));
    SchedulerCache cluster = schedulingLoop.cluster();
    String name = node.getMetadata().getName().isEmpty() ? "unnamed" : node.getMetadata().getName();
    cluster.putNode(CachedNode.trim(ObjectMetas.edit(node, metadata -> metadata.setName(name))));
    // Pods made from a template have no uid to tell them apart.
    for (int i = 0; i < podsOnNode.size(); i++) {
      Pod.Builder other = podsOnNode.get(i).toBuilder();
      other.getMetadataBuilder().setUid(Integer.toString(i));
      other.getSpecBuilder().setNodeName(name);
      if (!Pods.finished(podsOnNode.get(i))) {
        cluster.putBound(other.build());
      }
    }
    PendingPod asked =
        new PendingPod(
            pod.toBuilder()
                .setSpec(pod.getSpec().toBuilder().clearVolumes().clearNodeName())
                .build());
    return new Filtering(cluster, schedulingLoop.profiles().get(0), asked)
        .verdictOn(cluster.node(name).orElseThrow())
        .reasons();
  }
}
