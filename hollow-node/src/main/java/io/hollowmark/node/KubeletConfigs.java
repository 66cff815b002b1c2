package io.hollowmark.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.hollowmark.client.ServedApi;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeRuntimeHandlerFeatures;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.node.address.AddressPlan;
import io.hollowmark.node.address.IpRange;
import io.hollowmark.node.behaviour.BehaviourRule;
import io.hollowmark.node.behaviour.PodBehaviour;
import io.hollowmark.node.behaviour.UsageRule;
import io.hollowmark.node.kubelet.KubeletConfig;
import io.hollowmark.node.kubelet.NodeOwnership;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes each node's {@link KubeletConfig} from its pool and the fleet's options. */
final class KubeletConfigs {
  private static final NodeRuntimeHandlerFeatures HANDLER =
      NodeRuntimeHandlerFeatures.newBuilder()
          .setRecursiveReadOnlyMounts(true)
          .setUserNamespaces(true)
          .build();

  /** Nothing listens there, so a server that dials a kubelet is refused at once. */
  private static final int NO_PORT = 1;

  private KubeletConfigs() {}

  /**
   * @param adopted the status to keep up, of a Node that the fleet did not make
   */
  static KubeletConfig of(
      String name,
      int slot,
      NodePool pool,
      List<Taint> taints,
      FleetConfig config,
      ServedApi server,
      NodeOwnership ownership,
      @Nullable NodeStatus adopted,
      List<UsageRule> usage) {
    AddressPlan plan = config.options().addresses();
    List<IpRange> ranges = plan.podRanges(slot);
    String os = pool.labels().getOrDefault(WellKnownLabels.OS, "linux");
    String arch = pool.labels().getOrDefault(WellKnownLabels.ARCH, "amd64");
    Node.Builder node = Node.newBuilder();
    node.getMetadataBuilder()
        .setName(name)
        .putAnnotations("volumes.kubernetes.io/controller-managed-attach-detach", "true")
        .putAllLabels(
            ImmutableMap.of(
                WellKnownLabels.OS,
                os,
                "beta.kubernetes.io/os",
                os,
                WellKnownLabels.ARCH,
                arch,
                "beta.kubernetes.io/arch",
                arch))
        .putAllLabels(pool.labels())
        .putLabels(WellKnownLabels.HOSTNAME, name)
        .putLabels(HollowLabels.HOLDER, ownership.holder().id())
        .putLabels(HollowLabels.NODE, "true");
    node.getSpecBuilder().addAllTaints(taints).setProviderID(CloudMarks.providerId(name));
    if (config.authority() == null) {
      CloudMarks.addTo(node.getMetadataBuilder());
    }
    if (plan.stated() || config.authority() != null) {
      node.getSpecBuilder()
          .setPodCIDR(ranges.get(0).toString())
          .addAllPodCIDRs(Lists.transform(ranges, IpRange::toString));
    }
    NodeStatus.Builder status =
        node.getStatusBuilder()
            .putAllCapacity(pool.capacity())
            .putAllAllocatable(pool.allocatable());
    status.addAddressesBuilder().setType("InternalIP").setAddress(plan.nodeAddress(slot));
    status
        .getDaemonEndpointsBuilder()
        .getKubeletEndpointBuilder()
        .setPort(Math.max(NO_PORT, config.options().kubeletPort().port()));
    String id = UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    status
        .getNodeInfoBuilder()
        .setMachineID(id.replace("-", ""))
        .setSystemUUID(id)
        .setBootID(id)
        .setKernelVersion("6.1.0")
        .setOsImage("Hollowmark")
        .setContainerRuntimeVersion("containerd://2.1.0")
        .setKubeletVersion(config.options().kubeletVersion())
        .setOperatingSystem(os)
        .setArchitecture(arch);
    // An older server drops these, and the node would report them again at every check.
    if (server.since(31)) {
      List.of("", "runc")
          .forEach(
              handler -> status.addRuntimeHandlersBuilder().setName(handler).setFeatures(HANDLER));
    }
    if (server.since(33)) {
      status.getFeaturesBuilder().setSupplementalGroupsPolicy(true);
    }

    if (adopted != null) {
      node.setStatus(
          adopted.toBuilder()
              .clearAddresses()
              .addAllAddresses(status.getAddressesList())
              .setDaemonEndpoints(status.getDaemonEndpoints()));
    }
    List<String> shared =
        plan.sharedPodIp()
            ? plan.podRanges().stream().map(range -> range.address(1)).toList()
            : List.of();
    return new KubeletConfig(
        node.build(),
        ranges,
        shared,
        pool.statusReportFrequency(),
        pool.numa(),
        podBehaviours(pool, config, usage),
        config.commonLabels(),
        ownership,
        config.started());
  }

  /**
   * Decides what the containers of each pod on a node of this pool do.
   *
   * @param usage may grow later
   */
  static Function<Pod, PodBehaviour> podBehaviours(
      NodePool pool, FleetConfig config, List<UsageRule> usage) {
    List<BehaviourRule> rules =
        List.copyOf(Stream.concat(pool.pods().stream(), config.behaviours().stream()).toList());
    CopiedNodes copy = config.copy();
    return pod -> {
      PodBehaviour own =
          copy == null
              ? PodBehaviour.of(pod, rules, config.seed())
              : copy.behaviourOf(pod, rules, config.seed());
      List<UsageRule> set =
          usage.isEmpty()
              ? List.of()
              : usage.stream().filter(rule -> rule.matches(pod.getMetadata())).toList();
      return set.isEmpty()
          ? own
          : (own.rests() ? PodBehaviour.of(pod, rules, config.seed()) : own).with(set, pod);
    };
  }
}
