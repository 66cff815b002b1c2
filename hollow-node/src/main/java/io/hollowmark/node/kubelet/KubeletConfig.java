package io.hollowmark.node.kubelet;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.node.address.IpRange;
import io.hollowmark.node.behaviour.PodBehaviour;
import io.hollowmark.node.numa.NumaLayout;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one hollow kubelet.
 *
 * @param node as it is first registered, but for its conditions
 * @param started hears a pod's uid, and the time, when all its containers have first started
 * @param commonLabels labels for everything that it creates
 * @param sharedPodAddresses what every pod gets; empty if each gets its own
 */
public record KubeletConfig(
    Node node,
    List<IpRange> podRanges,
    List<String> sharedPodAddresses,
    Duration statusReportFrequency,
    @Nullable NumaLayout numa,
    Function<Pod, PodBehaviour> podBehaviours,
    Map<String, String> commonLabels,
    NodeOwnership ownership,
    ObjLongConsumer<String> started) {
  public String name() {
    return node.getMetadata().getName();
  }

  String address() {
    return node.getStatus().getAddresses(0).getAddress();
  }
}
