package io.hollowmark.controllers.endpoints;

import io.hollowmark.k8s.core.v1.ContainerPort;
import io.hollowmark.k8s.core.v1.EndpointPort;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodIP;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.core.v1.ServicePort;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Selector;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One pod as one Service sees it, in one address family. */
record PodEndpoint(Pod pod, String address, List<EndpointPort> ports, boolean ready) {
  static Optional<Selector> selector(Service service) {
    return service.getSpec().getSelectorCount() == 0
            || service.getSpec().getType().equals("ExternalName")
        ? Optional.empty()
        : Optional.of(Selector.of(service.getSpec().getSelectorMap()));
  }

  static List<String> families(Service service) {
    return service.getSpec().getIpFamiliesCount() == 0
        ? List.of("IPv4")
        : service.getSpec().getIpFamiliesList();
  }

  /** The pods that have an address of the family and have not ended. */
  static Stream<PodEndpoint> of(Service service, List<Pod> pods, String family) {
    return pods.stream()
        .filter(pod -> !Pods.finished(pod))
        .flatMap(
            pod ->
                pod.getStatus().getPodIPsList().stream()
                    .map(PodIP::getIp)
                    .filter(address -> address.contains(":") == family.equals("IPv6"))
                    .limit(1)
                    .map(
                        address ->
                            new PodEndpoint(
                                pod,
                                address,
                                ports(service, pod),
                                service.getSpec().getPublishNotReadyAddresses()
                                    || (Pods.ready(pod) && !Pods.terminating(pod)))));
  }

  /** The Service's labels, with the mark of a headless one. */
  static ObjectMeta.Builder labelled(ObjectMeta.Builder metadata, Service service) {
    metadata.clearLabels().putAllLabels(service.getMetadata().getLabelsMap());
    return service.getSpec().getClusterIP().equals("None")
        ? metadata.putLabels("service.kubernetes.io/headless", "")
        : metadata;
  }

  ObjectReference reference() {
    return ObjectReference.newBuilder()
        .setKind("Pod")
        .setNamespace(pod.getMetadata().getNamespace())
        .setName(pod.getMetadata().getName())
        .setUid(pod.getMetadata().getUid())
        .build();
  }

  Optional<String> hostname(Service service) {
    return Optional.of(pod.getSpec().getHostname())
        .filter(
            name ->
                !name.isEmpty()
                    && pod.getSpec().getSubdomain().equals(service.getMetadata().getName()));
  }

  private static List<EndpointPort> ports(Service service, Pod pod) {
    return service.getSpec().getPortsList().stream()
        .flatMap(
            port ->
                target(port, pod).stream()
                    .map(
                        number -> {
                          EndpointPort.Builder out =
                              EndpointPort.newBuilder()
                                  .setName(port.getName())
                                  .setProtocol(port.getProtocol())
                                  .setPort(number);
                          return (port.hasAppProtocol()
                                  ? out.setAppProtocol(port.getAppProtocol())
                                  : out)
                              .build();
                        }))
        .toList();
  }

  private static Optional<Integer> target(ServicePort port, Pod pod) {
    return port.getTargetPort().getType() == 0
        ? Optional.of(port.getTargetPort().getIntVal())
        : pod.getSpec().getContainersList().stream()
            .flatMap(container -> container.getPortsList().stream())
            .filter(
                open ->
                    open.getName().equals(port.getTargetPort().getStrVal())
                        && open.getProtocol().equals(port.getProtocol()))
            .map(ContainerPort::getContainerPort)
            .findFirst();
  }
}
