package io.hollowmark.controllers.endpoints;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.selection.SelectedPods;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.discovery.v1.EndpointSlice;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Carries out slice plans. The garbage collector removes the slices of a deleted Service. */
public final class EndpointSliceController implements Reconciler<Service> {
  private static final QueueOptions QUEUE =
      QueueOptions.of("endpointslice", 5)
          .withBackoff(Duration.ofSeconds(1), Duration.ofSeconds(1000));
  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer.Index<EndpointSlice> slices;
  private final SelectedPods<Service, ServicePods> pods;

  /** The names of the slices that list each pod, by the Service's key and the pod's uid. */
  private final SetMultimap<String, String> slicesByPod = LinkedHashMultimap.create(16, 1);

  public EndpointSliceController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    slices = informers.of(Kinds.ENDPOINT_SLICE).index(EndpointSliceController::serviceKey);
    WorkQueue queue = queues.forEach(QUEUE, informers.of(Kinds.SERVICE), this);
    pods =
        new SelectedPods<>(
            informers.of(Kinds.SERVICE),
            PodEndpoint::selector,
            informers.of(Kinds.POD),
            ServicePods::new,
            queue);
    informers
        .of(Kinds.ENDPOINT_SLICE)
        .listen(
            (before, after) -> {
              if (before != null) {
                podKeys(before)
                    .forEach(pod -> slicesByPod.remove(pod, before.getMetadata().getName()));
              }
              if (after != null) {
                podKeys(after).forEach(pod -> slicesByPod.put(pod, after.getMetadata().getName()));
              }
              Service service =
                  after != null
                      ? null
                      : informers.of(Kinds.SERVICE).get(serviceKey(requireNonNull(before)));
              if (service != null) {
                pods.of(service).invalidate();
                queue.add(ObjectMetas.key(service));
              }
            });
  }

  private static Stream<String> podKeys(EndpointSlice slice) {
    String service = serviceKey(slice);
    return slice.getEndpointsList().stream()
        .map(endpoint -> service + "/" + endpoint.getTargetRef().getUid());
  }

  /** Empty for a slice that someone else manages. */
  private static String serviceKey(EndpointSlice slice) {
    ObjectMeta metadata = slice.getMetadata();
    return metadata
            .getLabelsOrDefault(EndpointSlicePlan.MANAGED_BY, "")
            .equals(EndpointSlicePlan.MANAGER)
        ? ObjectMetas.key(
            metadata.getNamespace(),
            metadata.getLabelsOrDefault(EndpointSlicePlan.SERVICE_LABEL, ""))
        : "";
  }

  @Override
  public Future<?> reconcile(Service service) {
    if (service.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    List<EndpointSlice> own =
        slices.get(ObjectMetas.key(service)).stream()
            .filter(
                slice ->
                    !slice.getMetadata().hasDeletionTimestamp()
                        && ObjectMetas.controller(slice.getMetadata())
                            .filter(owner -> owner.getUid().equals(service.getMetadata().getUid()))
                            .isPresent())
            .toList();
    ServicePods selected = pods.of(service);
    EndpointSlicePlan plan =
        selected
            .takeChanges(service)
            .flatMap(changed -> planChanges(service, selected, changed, own))
            .orElseGet(() -> plan(service, selected.all(), own));
    return ControllerClient.each(
            plan.write(),
            slice ->
                slice.getMetadata().getName().isEmpty()
                    ? client.create(Kinds.ENDPOINT_SLICE, slice)
                    : client.update(Kinds.ENDPOINT_SLICE, slice))
        .compose(
            written ->
                ControllerClient.each(
                    plan.delete(),
                    slice -> client.delete(Kinds.ENDPOINT_SLICE, slice.getMetadata())))
        .onFailure(failure -> selected.invalidate());
  }

  /**
   * Plans only for the slices that list a changed pod, and for those with room for a new one. Empty
   * if that would leave one of them without endpoints, since only the whole shows whether to keep
   * it.
   */
  private Optional<EndpointSlicePlan> planChanges(
      Service service, ServicePods selected, Set<String> changed, List<EndpointSlice> own) {
    Set<String> touched = new LinkedHashSet<>();
    int unlisted = 0;
    for (String uid : changed) {
      Set<String> names = slicesByPod.get(ObjectMetas.key(service) + "/" + uid);
      touched.addAll(names);
      unlisted += names.isEmpty() ? 1 : 0;
    }
    List<EndpointSlice> part = new ArrayList<>();
    Set<String> uids = new LinkedHashSet<>();
    for (EndpointSlice slice : own) {
      int room = EndpointSlicePlan.CAPACITY - slice.getEndpointsCount();
      if (touched.contains(slice.getMetadata().getName())
          || (room > 0 && (unlisted > 0 || slice.getEndpointsCount() == 0))) {
        unlisted -= room;
        part.add(slice);
        slice.getEndpointsList().forEach(endpoint -> uids.add(endpoint.getTargetRef().getUid()));
      }
    }
    uids.addAll(changed);
    if (uids.isEmpty()) {
      return Optional.of(new EndpointSlicePlan(List.of(), List.of()));
    }
    // With two address families or sets of ports, a pod of the part may also be in a slice outside
    // it.
    boolean oneGroup =
        own.stream()
                .map(slice -> List.of(slice.getAddressType(), slice.getPortsList()))
                .distinct()
                .count()
            == 1;
    return !oneGroup
        ? Optional.empty()
        : Optional.of(plan(service, selected.withUids(uids), part))
            .filter(
                plan ->
                    plan.delete().isEmpty()
                        && plan.write().stream().allMatch(slice -> slice.getEndpointsCount() > 0));
  }

  private EndpointSlicePlan plan(
      Service service, List<Pod> selected, List<EndpointSlice> existing) {
    return EndpointSlicePlan.of(
        service,
        selected,
        existing,
        name -> Optional.ofNullable(nodes.get(name)).map(Nodes::zone).orElse(""));
  }
}
