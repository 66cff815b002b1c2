package io.hollowmark.controllers.endpoints;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.controllers.ownership.PodAggregate;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.kube.object.Pods;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The endpoints of one Service, the ready ones first and then by address. Only those of changed
 * pods are worked out again.
 */
final class SortedEndpoints implements PodAggregate {
  private final ServicePods pods = new ServicePods();
  private final Map<String, PodEndpoint> byUid = new LinkedHashMap<>();
  private final NavigableSet<PodEndpoint> sorted =
      new TreeSet<>(
          Comparator.comparing(PodEndpoint::ready)
              .reversed()
              .thenComparing(PodEndpoint::address)
              .thenComparing(endpoint -> endpoint.pod().getMetadata().getName()));

  @Override
  public void add(Pod pod) {
    pods.add(pod);
  }

  @Override
  public void remove(Pod pod) {
    pods.remove(pod);
  }

  Collection<PodEndpoint> of(Service service) {
    Optional<Set<String>> changed = pods.takeChanges(service);
    for (String uid : changed.orElseGet(() -> ImmutableSet.copyOf(byUid.keySet()))) {
      Optional.ofNullable(byUid.remove(uid)).ifPresent(sorted::remove);
    }
    PodEndpoint.of(
            service,
            changed.map(pods::withUids).orElseGet(pods::all),
            PodEndpoint.families(service).get(0))
        .filter(
            endpoint ->
                (endpoint.ready() || !Pods.terminating(endpoint.pod()))
                    && (!endpoint.ports().isEmpty() || service.getSpec().getPortsCount() == 0))
        .forEach(
            endpoint -> {
              byUid.put(endpoint.pod().getMetadata().getUid(), endpoint);
              sorted.add(endpoint);
            });
    return sorted;
  }
}
