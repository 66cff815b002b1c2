package io.hollowmark.node.pod;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.node.behaviour.PodBehaviour;
import java.util.List;

/** The containers of one pod, and the order in which they start and stop. */
final class PodContainers {
  private final List<HollowContainer> all;

  PodContainers(HollowContainer.Surroundings pod, PodSpec spec, PodBehaviour script) {
    all =
        List.copyOf(
            com.google.common.collect.Streams.zip(
                    ContainerConfig.of(spec).stream(),
                    script.containers().stream(),
                    (plan, behaviour) -> new HollowContainer(pod, plan, behaviour))
                .toList());
  }

  void adopt(PodStatus status, long now) {
    for (ContainerStatus reported :
        Iterables.concat(
            status.getInitContainerStatusesList(), status.getContainerStatusesList())) {
      all.stream()
          .filter(container -> container.plan().name().equals(reported.getName()))
          .forEach(container -> container.adopt(reported, now));
    }
  }

  void revise(PodSpec spec, PodBehaviour script, long now) {
    List<ContainerConfig> plans = ContainerConfig.of(spec);
    for (int i = 0; i < all.size(); i++) {
      all.get(i).revise(plans.get(i), script.containers().get(i), now);
    }
  }

  List<ContainerRuntimeStatus> facts() {
    return List.copyOf(Lists.transform(all, HollowContainer::facts));
  }

  long due() {
    long due = HollowContainer.NO_TIME;
    for (HollowContainer container : all) {
      due = Math.min(due, container.due());
    }
    return due;
  }

  /**
   * Takes every step that is due, so that containers that move together share a report. Returns
   * whether the pod should be gone over.
   */
  boolean advance(long now) {
    boolean changed = false;
    for (HollowContainer container : all) {
      changed |= container.due() <= now && container.advance(now);
      // A pull that takes no time.
      changed |= container.due() <= now && !container.up() && container.advance(now);
    }
    return changed;
  }

  /** Starts those whose turn it is. Returns false if one of them cannot be started yet. */
  boolean prompt(long now, long turn) {
    boolean initialized = all.get(all.size() - 1).facts().run() != null;
    boolean unhindered = true;
    for (HollowContainer container : all) {
      container.probeIfUnready(now);
      unhindered &= container.prompt(now, turn);
      boolean letsNextStart =
          switch (container.plan().role()) {
            case INIT -> container.facts().succeeded();
            case SIDECAR -> initialized || container.facts().started();
            case APP -> true;
          };
      if (!letsNextStart) {
        break;
      }
    }
    return unhindered;
  }

  /**
   * Whether the pod has run its course: an init container has failed for good, or every app
   * container is over.
   */
  boolean over() {
    boolean appsOver = true;
    for (HollowContainer container : all) {
      ContainerRuntimeStatus facts = container.facts();
      if (container.plan().role() == ContainerConfig.Role.INIT
          && facts.over()
          && !facts.succeeded()) {
        return true;
      }
      appsOver &= container.plan().role() != ContainerConfig.Role.APP || facts.over();
    }
    return appsOver;
  }

  /** Whether each has been started at least once. */
  boolean launched() {
    for (HollowContainer container : all) {
      if (container.facts().run() == null) {
        return false;
      }
    }
    return true;
  }

  /** How many run, or are still stopping. */
  int up() {
    return Iterables.size(Iterables.filter(all, HollowContainer::up));
  }

  /** None is started from now on. */
  void retire(long now) {
    for (HollowContainer container : all) {
      container.probeIfUnready(now);
      container.retire();
    }
  }

  /** Stops those whose turn it is: sidecars go after the others, the last first. */
  void stop(long now, long deadline) {
    boolean othersUp = false;
    for (HollowContainer container : all) {
      if (container.plan().role() != ContainerConfig.Role.SIDECAR) {
        container.stop(now, deadline);
        othersUp |= container.up();
      }
    }
    if (!othersUp) {
      Lists.reverse(all).stream()
          .filter(HollowContainer::up)
          .findFirst()
          .ifPresent(sidecar -> sidecar.stop(now, deadline));
    }
  }
}
