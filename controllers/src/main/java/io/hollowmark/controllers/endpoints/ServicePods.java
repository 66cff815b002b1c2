package io.hollowmark.controllers.endpoints;

import io.hollowmark.controllers.ownership.PodAggregate;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pods of one Service that have an address, and which of them have changed. */
final class ServicePods implements PodAggregate {
  private final Map<String, Pod> byUid = new LinkedHashMap<>();
  private Set<String> changed = new LinkedHashSet<>();
  private @Nullable Service plannedFor;

  @Override
  public void add(Pod pod) {
    if (pod.getStatus().getPodIPsCount() > 0) {
      byUid.put(pod.getMetadata().getUid(), pod);
      changed.add(pod.getMetadata().getUid());
    }
  }

  @Override
  public void remove(Pod pod) {
    if (byUid.remove(pod.getMetadata().getUid()) != null) {
      changed.add(pod.getMetadata().getUid());
    }
  }

  List<Pod> all() {
    return List.copyOf(byUid.values());
  }

  List<Pod> withUids(Collection<String> uids) {
    return uids.stream().map(byUid::get).filter(Objects::nonNull).toList();
  }

  /**
   * The uids of the pods that have changed since the last call, or empty if all must be planned.
   */
  Optional<Set<String>> takeChanges(Service service) {
    Set<String> taken = changed;
    boolean known = service.equals(plannedFor);
    changed = new LinkedHashSet<>();
    plannedFor = service;
    return known ? Optional.of(taken) : Optional.empty();
  }

  /** Has the next reconcile plan for all pods. */
  void invalidate() {
    plannedFor = null;
  }
}
