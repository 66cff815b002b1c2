package io.hollowmark.controllers.endpoints;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.selection.SelectedPods;
import io.hollowmark.k8s.core.v1.EndpointAddress;
import io.hollowmark.k8s.core.v1.EndpointPort;
import io.hollowmark.k8s.core.v1.EndpointSubset;
import io.hollowmark.k8s.core.v1.Endpoints;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.SemanticEquality;
import io.hollowmark.runtime.loop.Future;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Keeps each Service's Endpoints object. */
public final class EndpointsController implements Reconciler<String> {
  private static final QueueOptions QUEUE = QueueOptions.of("endpoints", 5);
  private static final String MANAGED_BY = "endpoints.kubernetes.io/managed-by";
  private static final String OVER_CAPACITY = "endpoints.kubernetes.io/over-capacity";
  private static final int CAPACITY = 1000;

  private final ControllerClient client;
  private final boolean mergeEqualAddresses;
  private final Informer<Service> services;
  private final Informer<Endpoints> endpoints;
  private final SelectedPods<Service, SortedEndpoints> pods;

  public EndpointsController(
      boolean mergeEqualAddresses,
      InformerFactory informers,
      WorkQueues queues,
      ControllerClient client) {
    this.client = client;
    this.mergeEqualAddresses = mergeEqualAddresses;
    services = informers.of(Kinds.SERVICE);
    endpoints = informers.of(Kinds.ENDPOINTS);
    WorkQueue queue = queues.create(QUEUE, this);
    pods =
        new SelectedPods<>(
            services, PodEndpoint::selector, informers.of(Kinds.POD), SortedEndpoints::new, queue);
    services.listen(
        (before, after) ->
            queue.add(ObjectMetas.key(requireNonNull(after == null ? before : after))));
    endpoints.listen(
        (before, after) -> {
          if (before == null || after == null) {
            queue.add(ObjectMetas.key(requireNonNull(after == null ? before : after)));
          }
        });
  }

  /** The object that a Service should have, made from the one that it has. */
  static Endpoints plan(
      Service service,
      Collection<PodEndpoint> sorted,
      Endpoints existing,
      boolean mergeEqualAddresses) {
    Set<List<Object>> seen = new LinkedHashSet<>();
    List<PodEndpoint> listed =
        sorted.stream()
            .filter(
                podEndpoint ->
                    !mergeEqualAddresses
                        || seen.add(List.of(podEndpoint.address(), podEndpoint.ports())))
            .limit(CAPACITY + 1)
            .toList();
    Map<List<EndpointPort>, EndpointSubset.Builder> subsets = new LinkedHashMap<>();
    for (PodEndpoint podEndpoint : Iterables.limit(listed, CAPACITY)) {
      EndpointSubset.Builder subset =
          subsets.computeIfAbsent(
              podEndpoint.ports(), ports -> EndpointSubset.newBuilder().addAllPorts(ports));
      EndpointAddress.Builder address =
          (podEndpoint.ready()
                  ? subset.addAddressesBuilder()
                  : subset.addNotReadyAddressesBuilder())
              .setIp(podEndpoint.address())
              .setNodeName(podEndpoint.pod().getSpec().getNodeName())
              .setTargetRef(podEndpoint.reference());
      podEndpoint.hostname(service).ifPresent(address::setHostname);
    }
    Endpoints.Builder out = existing.toBuilder().clearSubsets();
    subsets.values().forEach(out::addSubsets);
    ObjectMeta.Builder metadata =
        PodEndpoint.labelled(out.getMetadataBuilder(), service)
            .putLabels(MANAGED_BY, "endpoint-controller")
            .setNamespace(service.getMetadata().getNamespace())
            .setName(service.getMetadata().getName())
            .removeAnnotations(OVER_CAPACITY);
    if (listed.size() > CAPACITY) {
      metadata.putAnnotations(OVER_CAPACITY, "truncated");
    }
    return out.build();
  }

  @Override
  public Future<?> reconcile(String key) {
    Service service = services.get(key);
    Endpoints existing = endpoints.get(key);
    if (service == null) {
      return existing != null && existing.getMetadata().containsLabels(MANAGED_BY)
          ? client.delete(Kinds.ENDPOINTS, existing.getMetadata())
          : Future.succeededFuture();
    }
    if (PodEndpoint.selector(service).isEmpty()) {
      return Future.succeededFuture();
    }
    Endpoints wanted =
        plan(
            service,
            pods.of(service).of(service),
            Objects.requireNonNullElse(existing, Endpoints.getDefaultInstance()),
            mergeEqualAddresses);
    return existing == null
        ? client.create(Kinds.ENDPOINTS, wanted)
        : SemanticEquality.deepEqual(existing, wanted)
            ? Future.succeededFuture()
            : client.update(Kinds.ENDPOINTS, wanted);
  }
}
