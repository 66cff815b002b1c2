package io.hollowmark.kube.quota;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Streams;
import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Affinity;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodAffinity;
import io.hollowmark.k8s.core.v1.PodAffinityTerm;
import io.hollowmark.k8s.core.v1.PodAntiAffinity;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ResourceQuotaSpec;
import io.hollowmark.k8s.core.v1.ScopedResourceSelectorRequirement;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.core.v1.ServiceSpec;
import io.hollowmark.k8s.core.v1.WeightedPodAffinityTerm;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What one object counts for, under the names that a ResourceQuota's {@code hard} uses. */
public final class QuotaUsage {
  private static final Quantity ONE = Quantities.parse("1");
  private static final String STORAGE_CLASS = ".storageclass.storage.k8s.io/";
  private static final Set<String> COMPUTE = ImmutableSet.of("cpu", "memory", "ephemeral-storage");

  /** The kinds whose count also goes by their bare plural. */
  private static final Set<Kind<?>> SHORT_COUNTS =
      ImmutableSet.of(
          Kinds.POD,
          Kinds.SERVICE,
          Kinds.PERSISTENT_VOLUME_CLAIM,
          Kinds.CONFIG_MAP,
          Kinds.SECRET,
          Kinds.RESOURCE_QUOTA,
          Kinds.REPLICATION_CONTROLLER);

  private QuotaUsage() {}

  /** Whether objects of the kind count towards this name. */
  public static boolean tracks(Kind<?> kind, String name) {
    if (!kind.namespaced() || kind.equals(Kinds.EVENT) || kind.equals(Kinds.EVENT_V1)) {
      return false;
    }
    if (name.equals("count/" + kind.resource())
        || (SHORT_COUNTS.contains(kind) && name.equals(kind.plural()))) {
      return true;
    }
    if (kind.equals(Kinds.POD)) {
      return isCompute(name)
          || (name.startsWith("requests.")
              && (isCompute(after("requests.", name)) || isExtended(after("requests.", name))))
          || (name.startsWith("limits.") && COMPUTE.contains(after("limits.", name)));
    }
    if (kind.equals(Kinds.SERVICE)) {
      return name.equals("services.nodeports") || name.equals("services.loadbalancers");
    }
    return kind.equals(Kinds.PERSISTENT_VOLUME_CLAIM)
        && (name.equals("requests.storage")
            || name.endsWith(STORAGE_CLASS + "requests.storage")
            || name.endsWith(STORAGE_CLASS + kind.plural()));
  }

  /** Only pods, Services and claims need be more than their metadata. */
  public static Map<String, Quantity> of(Kind<?> kind, Message object, Instant now) {
    Map<String, Quantity> usage = new TreeMap<>();
    usage.put("count/" + kind.resource(), ONE);
    if (object instanceof Pod pod
        && (Pods.finished(pod) || releasedAt(pod).filter(now::isAfter).isPresent())) {
      return usage;
    }
    if (SHORT_COUNTS.contains(kind)) {
      usage.put(kind.plural(), ONE);
    }
    if (object instanceof Pod pod) {
      addPod(pod.getSpec(), usage);
    } else if (object instanceof Service service) {
      addService(service.getSpec(), usage);
    } else if (object instanceof PersistentVolumeClaim claim) {
      addClaim(claim, usage);
    }
    return usage;
  }

  /** When a deleted pod stops counting, even if its node never confirms that it is gone. */
  public static Optional<Instant> releasedAt(Pod pod) {
    ObjectMeta metadata = pod.getMetadata();
    return metadata.hasDeletionTimestamp()
        ? Optional.of(
            Times.instant(metadata.getDeletionTimestamp())
                .plusSeconds(metadata.getDeletionGracePeriodSeconds()))
        : Optional.empty();
  }

  /** Whether the object meets all of the quota's scopes. */
  public static boolean inScope(ResourceQuotaSpec quota, Message object) {
    return Stream.concat(
            quota.getScopesList().stream()
                .map(
                    scope ->
                        ScopedResourceSelectorRequirement.newBuilder()
                            .setScopeName(scope)
                            .setOperator("Exists")
                            .build()),
            quota.getScopeSelector().getMatchExpressionsList().stream())
        .allMatch(
            scope ->
                object instanceof Pod pod
                    ? inScope(scope, pod)
                    : object instanceof PersistentVolumeClaim claim
                        && scope.getScopeName().equals("VolumeAttributesClass")
                        && selects(scope, claim.getSpec().getVolumeAttributesClassName()));
  }

  private static boolean inScope(ScopedResourceSelectorRequirement scope, Pod pod) {
    PodSpec spec = pod.getSpec();
    boolean bestEffort = pod.getStatus().getQosClass().equals("BestEffort");
    return switch (scope.getScopeName()) {
      case "Terminating" -> spec.hasActiveDeadlineSeconds();
      case "NotTerminating" -> !spec.hasActiveDeadlineSeconds();
      case "BestEffort" -> bestEffort;
      case "NotBestEffort" -> !bestEffort;
      case "PriorityClass" -> selects(scope, spec.getPriorityClassName());
      case "CrossNamespacePodAffinity" ->
          affinityTerms(spec.getAffinity())
              .anyMatch(term -> term.getNamespacesCount() > 0 || term.hasNamespaceSelector());
      default -> false;
    };
  }

  private static boolean selects(ScopedResourceSelectorRequirement scope, String className) {
    return switch (scope.getOperator()) {
      case "Exists" -> !className.isEmpty();
      case "DoesNotExist" -> className.isEmpty();
      case "In" -> scope.getValuesList().contains(className);
      default -> !scope.getValuesList().contains(className);
    };
  }

  private static Stream<PodAffinityTerm> affinityTerms(Affinity affinity) {
    PodAffinity near = affinity.getPodAffinity();
    PodAntiAffinity apart = affinity.getPodAntiAffinity();
    return Streams.concat(
        near.getRequiredDuringSchedulingIgnoredDuringExecutionList().stream(),
        apart.getRequiredDuringSchedulingIgnoredDuringExecutionList().stream(),
        Stream.concat(
                near.getPreferredDuringSchedulingIgnoredDuringExecutionList().stream(),
                apart.getPreferredDuringSchedulingIgnoredDuringExecutionList().stream())
            .map(WeightedPodAffinityTerm::getPodAffinityTerm));
  }

  private static void addPod(PodSpec pod, Map<String, Quantity> usage) {
    Map<String, Quantity> requests = PodQuantities.requests(pod);
    Map<String, Quantity> limits = PodQuantities.limits(pod);
    PodQuantities.add(requests, pod.getOverheadMap());
    pod.getOverheadMap()
        .forEach(
            (name, overhead) ->
                limits.computeIfPresent(name, (unused, limit) -> Quantities.plus(limit, overhead)));
    requests.forEach(
        (name, amount) -> {
          usage.put("requests." + name, amount);
          if (isCompute(name)) {
            usage.put(name, amount);
          }
        });
    limits.forEach(
        (name, amount) -> {
          if (COMPUTE.contains(name)) {
            usage.put("limits." + name, amount);
          }
        });
  }

  private static void addService(ServiceSpec service, Map<String, Quantity> usage) {
    boolean balanced = service.getType().equals("LoadBalancer");
    boolean allocates =
        balanced
            ? !service.hasAllocateLoadBalancerNodePorts()
                || service.getAllocateLoadBalancerNodePorts()
            : service.getType().equals("NodePort");
    long nodePorts =
        service.getPortsList().stream()
            .filter(port -> allocates || (balanced && port.getNodePort() != 0))
            .count();
    usage.put("services.nodeports", Quantities.ofMillis(nodePorts * 1000));
    if (balanced) {
      usage.put("services.loadbalancers", ONE);
    }
  }

  private static void addClaim(PersistentVolumeClaim claim, Map<String, Quantity> usage) {
    Quantity storage =
        claim.getSpec().getResources().getRequestsOrDefault("storage", Quantities.ZERO);
    usage.put("requests.storage", storage);
    String className =
        claim
            .getMetadata()
            .getAnnotationsOrDefault(
                "volume.beta.kubernetes.io/storage-class", claim.getSpec().getStorageClassName());
    if (!className.isEmpty()) {
      usage.put(className + STORAGE_CLASS + "requests.storage", storage);
      usage.put(className + STORAGE_CLASS + Kinds.PERSISTENT_VOLUME_CLAIM.plural(), ONE);
    }
  }

  private static boolean isCompute(String name) {
    return COMPUTE.contains(name) || name.startsWith("hugepages-");
  }

  private static boolean isExtended(String name) {
    return name.contains("/") && !name.contains("kubernetes.io/");
  }

  private static String after(String prefix, String name) {
    return name.substring(prefix.length());
  }
}
