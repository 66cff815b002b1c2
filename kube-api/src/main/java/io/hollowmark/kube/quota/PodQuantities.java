package io.hollowmark.kube.quota;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ResourceRequirements;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.Quantities;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * A whole pod's requests and limits without its overhead, as quantities that keep their units for
 * messages.
 */
public final class PodQuantities {
  private PodQuantities() {}

  public static Map<String, Quantity> requests(PodSpec pod) {
    return total(pod, ResourceRequirements::getRequestsMap);
  }

  public static Map<String, Quantity> limits(PodSpec pod) {
    return total(pod, ResourceRequirements::getLimitsMap);
  }

  /**
   * The most that it needs at once: while an init container runs beside the sidecars before it, or
   * afterwards.
   */
  private static Map<String, Quantity> total(
      PodSpec pod, Function<ResourceRequirements, Map<String, Quantity>> part) {
    Map<String, Quantity> running = new TreeMap<>();
    Map<String, Quantity> sidecars = new TreeMap<>();
    Map<String, Quantity> starting = new TreeMap<>();
    pod.getContainersList()
        .forEach(container -> add(running, part.apply(container.getResources())));
    for (Container container : pod.getInitContainersList()) {
      Map<String, Quantity> own = part.apply(container.getResources());
      Map<String, Quantity> meanwhile = new TreeMap<>(own);
      add(meanwhile, sidecars);
      raise(starting, meanwhile);
      if (Pods.sidecar(container)) {
        add(running, own);
        add(sidecars, own);
      }
    }
    raise(running, starting);
    running.putAll(part.apply(pod.getResources()));
    return running;
  }

  static void add(Map<String, Quantity> total, Map<String, Quantity> more) {
    more.forEach((name, amount) -> total.merge(name, amount, Quantities::plus));
  }

  private static void raise(Map<String, Quantity> total, Map<String, Quantity> least) {
    least.forEach(
        (name, amount) ->
            total.merge(
                name, amount, (one, other) -> Quantities.compare(one, other) < 0 ? other : one));
  }
}
