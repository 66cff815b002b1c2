package io.hollowmark.kube.placement;

import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Pods;
import java.util.List;
import java.util.stream.Stream;

/** A port that a pod holds on its node. */
public record HostPort(String address, String protocol, int port) {
  private static final String ANY = "0.0.0.0";

  /** Those of the app containers and sidecars. */
  public static List<HostPort> of(PodSpec pod) {
    return Stream.concat(
            pod.getInitContainersList().stream().filter(Pods::sidecar),
            pod.getContainersList().stream())
        .flatMap(container -> container.getPortsList().stream())
        .filter(port -> port.getHostPort() > 0)
        .map(
            port ->
                new HostPort(
                    port.getHostIP().isEmpty() ? ANY : port.getHostIP(),
                    port.getProtocol().isEmpty() ? "TCP" : port.getProtocol(),
                    port.getHostPort()))
        .toList();
  }

  public boolean clashesWith(HostPort other) {
    return port == other.port
        && protocol.equals(other.protocol)
        && (address.equals(other.address) || address.equals(ANY) || other.address.equals(ANY));
  }
}
