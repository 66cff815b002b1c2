package io.hollowmark.controllers.endpoints;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.selection.SelectedPods;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.discovery.v1.EndpointSlice;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Future;
import java.util.List;
import java.util.Optional;

/** Carries out slice plans. The garbage collector removes the slices of a deleted Service. */
public final class EndpointSliceController {
  private final ControllerClient client;
  private final Informer<Node> nodes;
  private final Informer.Index<EndpointSlice> slices;
  private final SelectedPods<Service> pods;

  public EndpointSliceController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    nodes = informers.of(Kinds.NODE);
    slices = informers.of(Kinds.ENDPOINT_SLICE).index(EndpointSliceController::serviceKey);
    WorkQueue queue = queues.forEach("endpointslice", informers.of(Kinds.SERVICE), this::reconcile);
    pods =
        new SelectedPods<>(
            informers.of(Kinds.SERVICE), PodEndpoint::selector, informers.of(Kinds.POD), queue);
    informers
        .of(Kinds.ENDPOINT_SLICE)
        .listen(
            (before, after) -> {
              if (after == null) {
                queue.add(serviceKey(requireNonNull(before)));
              }
            });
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

  private Future<?> reconcile(Service service) {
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
    EndpointSlicePlan plan =
        EndpointSlicePlan.of(
            service,
            pods.of(service),
            own,
            name -> Optional.ofNullable(nodes.get(name)).map(Nodes::zone).orElse(""));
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
                    slice -> client.delete(Kinds.ENDPOINT_SLICE, slice.getMetadata())));
  }
}
