package io.hollowmark.kube.placement;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ResourceRequirements;
import io.hollowmark.kube.object.Pods;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How a pod sits on a node's NUMA zones under the policy {@code single-numa-node}. The scheduler
 * and hollow nodes both decide by it.
 *
 * @param refusal why the pod cannot be aligned, or empty if it can
 * @param shares what the pod holds of each zone while it runs, by zone number; none if it is
 *     refused
 */
public record NumaAlignment(Optional<String> refusal, Map<Integer, Amounts> shares) {
  private static final String STORAGE = "ephemeral-storage";

  /**
   * Aligns the pod, or each of its containers, on the lowest zone that has room. It does not look
   * at the topology's policy: see {@link NumaTopology#strict}.
   */
  public static NumaAlignment of(PodSpec pod, NumaTopology topology) {
    Attempt attempt = new Attempt(topology, guaranteed(pod));
    if (topology.scope() == NumaTopology.Scope.POD) {
      return attempt.place(Amounts.requestedBy(pod), true)
          ? attempt.aligned()
          : refused("cannot align pod");
    }
    for (Container init : pod.getInitContainersList()) {
      if (!attempt.place(Amounts.of(init.getResources().getRequestsMap()), Pods.sidecar(init))) {
        return refused("cannot align init container");
      }
    }
    for (Container container : pod.getContainersList()) {
      if (!attempt.place(Amounts.of(container.getResources().getRequestsMap()), true)) {
        return refused("cannot align container");
      }
    }
    return attempt.aligned();
  }

  /** Whether the pod's class of service is Guaranteed. Only then are its CPU and memory pinned. */
  public static boolean guaranteed(PodSpec pod) {
    if (pod.getResources().getLimitsCount() + pod.getResources().getRequestsCount() > 0) {
      return pinned(pod.getResources());
    }
    return Stream.concat(pod.getInitContainersList().stream(), pod.getContainersList().stream())
        .allMatch(container -> pinned(container.getResources()));
  }

  private static boolean pinned(ResourceRequirements resources) {
    Amounts limits = Amounts.of(resources.getLimitsMap());
    Amounts requests = Amounts.of(resources.getRequestsMap());
    return limits.milliCpu() > 0
        && limits.memory() > 0
        && limits.milliCpu() == requests.milliCpu()
        && limits.memory() == requests.memory();
  }

  private static NumaAlignment refused(String why) {
    return new NumaAlignment(Optional.of(why), Map.of());
  }

  /** The zones as one container after another takes from them. */
  private static final class Attempt {
    private final boolean guaranteed;
    private final Map<Integer, Amounts> shares = new LinkedHashMap<>();
    private NumaTopology left;

    Attempt(NumaTopology topology, boolean guaranteed) {
      this.left = topology;
      this.guaranteed = guaranteed;
    }

    boolean place(Amounts request, boolean keeps) {
      List<String> zoned = request.names().stream().filter(this::zoned).toList();
      if (zoned.isEmpty()) {
        return true;
      }
      for (NumaTopology.Zone zone : left.zones()) {
        if (zoned.stream()
            .allMatch(name -> zone.available().getOrDefault(name, -1L) >= held(name, request))) {
          if (keeps) {
            take(zone.number(), zoned, request);
          }
          return true;
        }
      }
      return false;
    }

    NumaAlignment aligned() {
      return new NumaAlignment(Optional.empty(), ImmutableMap.copyOf(shares));
    }

    private void take(int zone, List<String> zoned, Amounts request) {
      Map<String, Long> others =
          new LinkedHashMap<>(Maps.toMap(zoned, name -> held(name, request)));
      others.values().removeIf(amount -> amount == 0);
      Amounts share =
          new Amounts(
              requireNonNullElse(others.remove(Amounts.CPU), 0L),
              requireNonNullElse(others.remove(Amounts.MEMORY), 0L),
              ImmutableMap.copyOf(others));
      if (!share.equals(Amounts.NONE)) {
        shares.merge(zone, share, Amounts::plus);
        left = left.less(ImmutableMap.of(zone, share));
      }
    }

    /** Storage and devices that no zone lists belong to the node as a whole. */
    private boolean zoned(String resource) {
      return !device(resource)
          || left.zones().stream().anyMatch(zone -> zone.available().containsKey(resource));
    }

    private long held(String resource, Amounts request) {
      return guaranteed || device(resource) ? request.get(resource) : 0;
    }

    private static boolean device(String resource) {
      return resource.contains("/") || resource.equals(STORAGE);
    }
  }
}
