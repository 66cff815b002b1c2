package io.hollowmark.controllers.endpoints;

import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.k8s.core.v1.EndpointPort;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.discovery.v1.Endpoint;
import io.hollowmark.k8s.discovery.v1.EndpointConditions;
import io.hollowmark.k8s.discovery.v1.EndpointSlice;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.wire.SemanticEquality;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * The EndpointSlices that a Service should have. An endpoint stays in the slice where it is, so one
 * pod's change rewrites one slice.
 *
 * @param write new slices, which have no name yet, and changed ones
 */
record EndpointSlicePlan(List<EndpointSlice> write, List<EndpointSlice> delete) {
  static final String SERVICE_LABEL = "kubernetes.io/service-name";
  static final String MANAGED_BY = "endpointslice.kubernetes.io/managed-by";
  static final String MANAGER = "endpointslice-controller.k8s.io";
  static final int CAPACITY = 100;

  /** What all the endpoints of a slice share. */
  private record Group(String family, List<io.hollowmark.k8s.discovery.v1.EndpointPort> ports) {}

  /**
   * @param zones gives the zone of a node, or nothing
   */
  static EndpointSlicePlan of(
      Service service,
      List<Pod> pods,
      Collection<EndpointSlice> existing,
      UnaryOperator<String> zones) {
    Map<Group, Map<String, Endpoint>> wanted = new LinkedHashMap<>();
    for (String family :
        PodEndpoint.selector(service).isEmpty()
            ? List.<String>of()
            : PodEndpoint.families(service)) {
      PodEndpoint.of(service, pods, family)
          .forEach(
              podEndpoint ->
                  wanted
                      .computeIfAbsent(
                          new Group(
                              family,
                              podEndpoint.ports().stream().map(EndpointSlicePlan::port).toList()),
                          group -> new LinkedHashMap<>())
                      .put(
                          podEndpoint.pod().getMetadata().getUid(),
                          endpoint(service, podEndpoint, zones)));
      // A Service without pods keeps one empty slice, which tells readers that it has been seen.
      if (wanted.keySet().stream().noneMatch(group -> group.family().equals(family))) {
        wanted.put(new Group(family, List.of()), new LinkedHashMap<>());
      }
    }
    EndpointSlicePlan plan = new EndpointSlicePlan(new ArrayList<>(), new ArrayList<>());
    Map<Group, List<EndpointSlice>> present =
        existing.stream()
            .collect(
                Collectors.groupingBy(
                    slice -> new Group(slice.getAddressType(), slice.getPortsList()),
                    LinkedHashMap::new,
                    Collectors.toList()));
    wanted.forEach(
        (group, endpoints) ->
            plan.fill(
                service,
                group,
                endpoints,
                Objects.requireNonNullElse(present.remove(group), List.of())));
    present.values().forEach(plan.delete::addAll);
    return plan;
  }

  private void fill(
      Service service, Group group, Map<String, Endpoint> unplaced, List<EndpointSlice> slices) {
    boolean placeholder = unplaced.isEmpty();
    List<EndpointSlice.Builder> drafts = new ArrayList<>();
    for (EndpointSlice slice : slices) {
      drafts.add(
          slice.toBuilder()
              .clearEndpoints()
              .addAllEndpoints(
                  slice.getEndpointsList().stream()
                      .map(old -> unplaced.remove(old.getTargetRef().getUid()))
                      .filter(Objects::nonNull)
                      .toList()));
    }
    Iterator<Endpoint> rest = unplaced.values().iterator();
    for (int i = 0; i < drafts.size() || rest.hasNext() || i == 0; i++) {
      if (i == drafts.size()) {
        drafts.add(fresh(service, group));
      }
      EndpointSlice.Builder draft = drafts.get(i);
      while (rest.hasNext() && draft.getEndpointsCount() < CAPACITY) {
        draft.addEndpoints(rest.next());
      }
      PodEndpoint.labelled(draft.getMetadataBuilder(), service)
          .putLabels(SERVICE_LABEL, service.getMetadata().getName())
          .putLabels(MANAGED_BY, MANAGER);
      if (draft.getEndpointsCount() == 0 && !(placeholder && i == 0)) {
        delete.add(slices.get(i));
      } else if (i >= slices.size() || !SemanticEquality.deepEqual(slices.get(i), draft.build())) {
        write.add(draft.build());
      }
    }
  }

  private static EndpointSlice.Builder fresh(Service service, Group group) {
    ObjectMeta owner = service.getMetadata();
    return EndpointSlice.newBuilder()
        .setAddressType(group.family())
        .addAllPorts(group.ports())
        .setMetadata(
            ObjectMeta.newBuilder()
                .setNamespace(owner.getNamespace())
                .setGenerateName(owner.getName() + "-")
                .addOwnerReferences(ControllerRefManager.controlledBy(Kinds.SERVICE, owner)));
  }

  private static Endpoint endpoint(
      Service service, PodEndpoint podEndpoint, UnaryOperator<String> zones) {
    Pod pod = podEndpoint.pod();
    Endpoint.Builder endpoint =
        Endpoint.newBuilder()
            .addAddresses(podEndpoint.address())
            .setTargetRef(podEndpoint.reference())
            .setNodeName(pod.getSpec().getNodeName())
            .setConditions(
                EndpointConditions.newBuilder()
                    .setReady(podEndpoint.ready())
                    .setServing(Pods.ready(pod))
                    .setTerminating(Pods.terminating(pod)));
    podEndpoint.hostname(service).ifPresent(endpoint::setHostname);
    String zone = zones.apply(pod.getSpec().getNodeName());
    return (zone.isEmpty() ? endpoint : endpoint.setZone(zone)).build();
  }

  private static io.hollowmark.k8s.discovery.v1.EndpointPort port(EndpointPort port) {
    var out =
        io.hollowmark.k8s.discovery.v1.EndpointPort.newBuilder()
            .setName(port.getName())
            .setProtocol(port.getProtocol())
            .setPort(port.getPort());
    return (port.hasAppProtocol() ? out.setAppProtocol(port.getAppProtocol()) : out).build();
  }
}
