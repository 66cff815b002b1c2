package io.hollowmark.kube.placement;

import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.Toleration;
import java.util.Collection;
import java.util.List;

/** Decides on which nodes a DaemonSet should have a pod. */
public final class DaemonPlacement {
  /** What a node means for the DaemonSet. */
  public enum Verdict {
    /** The node should have a pod. */
    RUN,
    /** A NoSchedule taint: a pod that is there stays, but none is made. */
    KEEP,
    /** No pod belongs here. */
    NONE
  }

  /** On a DaemonSet: counts the changes to its template. */
  public static final String GENERATION_ANNOTATION = "deprecated.daemonset.template.generation";

  /** On a daemon pod: the count at which it was made. */
  public static final String GENERATION_LABEL = "pod-template-generation";

  private final PodSpec spec;

  public DaemonPlacement(DaemonSet set) {
    PodSpec.Builder pod = set.getSpec().getTemplate().getSpec().toBuilder();
    tolerate(pod, Taints.NOT_READY, Taints.NO_EXECUTE);
    tolerate(pod, Taints.UNREACHABLE, Taints.NO_EXECUTE);
    for (String condition :
        List.of("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")) {
      tolerate(pod, "node.kubernetes.io/" + condition, Taints.NO_SCHEDULE);
    }
    if (pod.getHostNetwork()) {
      tolerate(pod, "node.kubernetes.io/network-unavailable", Taints.NO_SCHEDULE);
    }
    spec = pod.build();
  }

  /** The template's spec, with the tolerations that every daemon pod gets. */
  public PodSpec spec() {
    return spec;
  }

  public Verdict on(Node node) {
    if (!NodeFit.matchesName(spec, node.getMetadata().getName())
        || !NodeMatching.matches(spec, node)
        || Taints.evicting(node, spec.getTolerationsList()).isPresent()) {
      return Verdict.NONE;
    }
    return Taints.barring(node, spec.getTolerationsList()).isPresent() ? Verdict.KEEP : Verdict.RUN;
  }

  /**
   * On how many of these nodes it is to run, once those that are Ready have lost their old taints.
   */
  public long eligible(Collection<Node> nodes) {
    return nodes.stream().filter(node -> on(NodeHealth.settled(node)) == Verdict.RUN).count();
  }

  /**
   * The node that a daemon pod is on or, before it is bound, is meant for. Empty if it names none.
   */
  public static String nodeOf(Pod pod) {
    String bound = pod.getSpec().getNodeName();
    return bound.isEmpty()
        ? NodeMatching.namedNodes(pod.getSpec())
            .flatMap(names -> names.stream().findFirst())
            .orElse("")
        : bound;
  }

  private static void tolerate(PodSpec.Builder pod, String key, String effect) {
    Toleration wanted =
        Toleration.newBuilder().setKey(key).setOperator("Exists").setEffect(effect).build();
    for (int i = 0; i < pod.getTolerationsCount(); i++) {
      if (pod.getTolerations(i).toBuilder().clearTolerationSeconds().build().equals(wanted)) {
        pod.setTolerations(i, wanted);
        return;
      }
    }
    pod.addTolerations(wanted);
  }
}
