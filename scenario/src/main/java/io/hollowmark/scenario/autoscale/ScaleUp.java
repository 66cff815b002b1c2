package io.hollowmark.scenario.autoscale;

import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.scheduler.WouldFit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How many nodes a pool should add for its pending pods. Like the cluster autoscaler, it judges a
 * new node by one that exists, with the daemon pods that this one really holds.
 *
 * @param helped the pods that the added nodes are for
 * @param refused the pods that would not fit a new node, with the reasons
 */
record ScaleUp(int nodes, List<Pod> helped, Map<Pod, List<String>> refused) {
  /**
   * @param coming nodes that are ordered but not yet here, which pods fill first
   */
  static ScaleUp plan(
      List<Pod> pending, Node sample, List<Pod> podsOnSample, int coming, int headroom) {
    Node fresh = asNew(sample);
    List<Pod> daemons =
        podsOnSample.stream()
            .filter(pod -> Ref.ownerOf(pod).is(Kinds.DAEMON_SET) && !Pods.finished(pod))
            .toList();
    List<Pod> helped = new ArrayList<>();
    Map<Pod, List<String>> refused = new LinkedHashMap<>();
    List<Pod> filling = new ArrayList<>();
    int needed = 0;
    for (Pod pod : pending) {
      List<String> reasons = WouldFit.reasons(pod, fresh, daemons);
      if (reasons.isEmpty() && (needed == 0 || !WouldFit.reasons(pod, fresh, filling).isEmpty())) {
        if (needed == coming + headroom) {
          reasons = List.of("max node group size reached");
        } else {
          needed++;
          filling = new ArrayList<>(daemons);
        }
      }
      if (!reasons.isEmpty()) {
        refused.put(pod, reasons);
        continue;
      }
      filling.add(pod);
      if (needed > coming) {
        helped.add(pod);
      }
    }
    return new ScaleUp(Math.max(0, needed - coming), helped, refused);
  }

  /** Without what is the sample's alone: its name, and the taints of its condition. */
  private static Node asNew(Node sample) {
    String name = "template-for-" + sample.getMetadata().getName();
    return ObjectMetas.edit(
            sample, meta -> meta.setName(name).putLabels(WellKnownLabels.HOSTNAME, name))
        .toBuilder()
        .setSpec(
            NodeSpec.newBuilder()
                .addAllTaints(
                    sample.getSpec().getTaintsList().stream()
                        .filter(
                            taint ->
                                !taint.getKey().startsWith("node.kubernetes.io/")
                                    && !taint.getKey().equals(NodeProvisioner.STARTING.getKey()))
                        .toList()))
        .build();
  }
}
