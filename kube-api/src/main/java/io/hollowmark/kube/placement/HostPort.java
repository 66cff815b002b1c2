package io.hollowmark.kube.placement;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerPort;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Pods;
import java.util.ArrayList;
import java.util.List;

/** A port that a pod holds on its node. */
public record HostPort(String address, String protocol, int port) {
  private static final String ANY = "0.0.0.0";

  /** Those of the app containers and sidecars. */
  public static List<HostPort> of(PodSpec pod) {
    List<HostPort> ports = new ArrayList<>(0);
    for (Container init : pod.getInitContainersList()) {
      if (Pods.sidecar(init)) {
        addTo(ports, init);
      }
    }
    for (Container container : pod.getContainersList()) {
      addTo(ports, container);
    }
    return ports;
  }

  private static void addTo(List<HostPort> ports, Container container) {
    for (ContainerPort port : container.getPortsList()) {
      if (port.getHostPort() > 0) {
        ports.add(
            new HostPort(
                port.getHostIP().isEmpty() ? ANY : port.getHostIP(),
                port.getProtocol().isEmpty() ? "TCP" : port.getProtocol(),
                port.getHostPort()));
      }
    }
  }

  public boolean clashesWith(HostPort other) {
    return port == other.port
        && protocol.equals(other.protocol)
        && (address.equals(other.address) || address.equals(ANY) || other.address.equals(ANY));
  }
}
