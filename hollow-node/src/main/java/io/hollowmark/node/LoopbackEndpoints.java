package io.hollowmark.node;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.net.InetAddresses;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.node.traffic.ApiServers;
import io.hollowmark.runtime.loop.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * Notices a Service that selects a host-network pod with a loopback address. Upstream refuses such
 * an endpoint, and with it every update of that Service's endpoints, so the pods then need another
 * address. It watches Services only from the first such pod until then. Confined to its loop.
 */
final class LoopbackEndpoints {

  /**
   * Pods of one template share their labels, so few sets differ. Past this, a Service is assumed.
   */
  private static final int MOST_LABEL_SETS = 1000;

  private final ApiServers servers;
  private final Loop loop;
  private final RandomGenerator random;
  private final SetMultimap<String, Map<String, String>> labelsByNamespace =
      LinkedHashMultimap.create();
  private final List<Informer<Service>> services = new ArrayList<>();
  private final List<Runnable> closers = new ArrayList<>();
  private final Runnable selected;
  private boolean over;

  LoopbackEndpoints(ApiServers servers, Loop loop, RandomGenerator random, Runnable selected) {
    this.selected = selected;
    this.servers = servers;
    this.loop = loop;
    this.random = random;
  }

  /** For the host-network pods of the node with this address. It may be called from any thread. */
  Consumer<Pod> listenerFor(String nodeAddress) {
    return InetAddresses.forString(nodeAddress).isLoopbackAddress()
        ? pod -> loop.execute(() -> note(pod.getMetadata()))
        : pod -> {};
  }

  void stop() {
    over = true;
    closers.forEach(Runnable::run);
    closers.clear();
  }

  private void note(ObjectMeta pod) {
    if (over || !labelsByNamespace.put(pod.getNamespace(), pod.getLabelsMap())) {
      return;
    }
    if (labelsByNamespace.size() > MOST_LABEL_SETS) {
      end();
      return;
    }
    if (services.isEmpty()) {
      servers.holdingPods().forEach(this::watch);
    }
    services.forEach(cache -> cache.all().forEach(this::check));
  }

  private void watch(ClusterAccess access) {
    Transport transport = servers.connect(access, loop, Fleet.USER_AGENT).transport();
    InformerFactory caches = new InformerFactory(new ApiClient(transport, loop), random);
    services.add(caches.of(Kinds.SERVICE));
    caches
        .of(Kinds.SERVICE)
        .listen((before, after) -> Optional.ofNullable(after).ifPresent(this::check));
    closers.add(caches::stop);
    closers.add(transport::close);
    caches.start();
  }

  private void check(Service service) {
    Selector selector = Selector.of(service.getSpec().getSelectorMap());
    if (!over
        && service.getSpec().getSelectorCount() > 0
        && labelsByNamespace.get(service.getMetadata().getNamespace()).stream()
            .anyMatch(selector::matches)) {
      end();
    }
  }

  private void end() {
    stop();
    selected.run();
  }
}
