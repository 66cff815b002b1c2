package io.hollowmark.kube.placement;

import com.google.common.collect.Lists;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.Taint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Whether a pod fits a node: its resources, its host ports, and the node's name, labels, taints and
 * cordon. The kubelet, the scheduler's filters and explain all ask here, and each words the answer
 * in its own way. An instance holds one pod's requests and is made once for all nodes.
 */
public final class NodeFit {
  private static final Taint CORDON =
      Taint.newBuilder().setKey(Taints.UNSCHEDULABLE).setEffect(Taints.NO_SCHEDULE).build();

  private final Amounts requests;
  private final String[] otherResources;

  /**
   * @param counted says which of the resources other than CPU and memory to check
   */
  public NodeFit(Amounts requests, Predicate<String> counted) {
    this.requests = requests;
    otherResources =
        requests.others().keySet().stream()
            .filter(name -> requests.get(name) > 0 && counted.test(name))
            .sorted()
            .toArray(String[]::new);
  }

  public NodeFit(Amounts requests) {
    this(requests, name -> true);
  }

  /** Whether the pod fits beside {@code pods} others that request so much. Allocates nothing. */
  public boolean hasRoom(Amounts allocatable, Amounts requested, int pods) {
    boolean fits =
        belowPodLimit(allocatable, pods)
            && fits(requests.milliCpu(), allocatable.milliCpu(), requested.milliCpu())
            && fits(requests.memory(), allocatable.memory(), requested.memory());
    for (String name : otherResources) {
      fits &= fits(requests.get(name), allocatable.get(name), requested.get(name));
    }
    return fits;
  }

  /** What is lacking when there is no room: {@code pods}, CPU, memory, then the others by name. */
  public List<String> insufficient(Amounts allocatable, Amounts requested, int pods) {
    List<String> lacking = new ArrayList<>(2);
    if (!belowPodLimit(allocatable, pods)) {
      lacking.add(Amounts.PODS);
    }
    for (String name : Lists.asList(Amounts.CPU, Amounts.MEMORY, otherResources)) {
      if (!fits(requests.get(name), allocatable.get(name), requested.get(name))) {
        lacking.add(name);
      }
    }
    return lacking;
  }

  /** The first of the wanted host ports that is among the held ones. */
  public static Optional<HostPort> takenPort(List<HostPort> wanted, List<HostPort> held) {
    for (HostPort port : wanted) {
      if (held.stream().anyMatch(port::clashesWith)) {
        return Optional.of(port);
      }
    }
    return Optional.empty();
  }

  /** Whether the pod names no node, or this one. */
  public static boolean matchesName(PodSpec pod, String node) {
    return pod.getNodeName().isEmpty() || pod.getNodeName().equals(node);
  }

  public static boolean toleratesCordon(PodSpec pod) {
    return Taints.tolerated(pod.getTolerationsList(), CORDON);
  }

  /**
   * Whether the pod may go to this node if there is room. A pod that names its node bypasses the
   * scheduler, so only {@code NoExecute} taints keep it off.
   */
  public static boolean eligible(PodSpec pod, Node node) {
    if (!matchesName(pod, node.getMetadata().getName()) || !NodeMatching.matches(pod, node)) {
      return false;
    }
    return pod.getNodeName().isEmpty()
        ? Taints.barring(node, pod.getTolerationsList()).isEmpty()
            && (!node.getSpec().getUnschedulable() || toleratesCordon(pod))
        : Taints.evicting(node, pod.getTolerationsList()).isEmpty();
  }

  private static boolean belowPodLimit(Amounts allocatable, int pods) {
    return pods < allocatable.get(Amounts.PODS);
  }

  private static boolean fits(long wanted, long allocatable, long requested) {
    return wanted == 0 || wanted <= allocatable - requested;
  }
}
