package io.hollowmark.node;

import com.google.common.collect.Sets;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.cache.Reflector;
import io.hollowmark.kube.client.ApiClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Gives each pod that is bound to a node its worker. */
final class NodePods implements Reflector.Sink<Pod> {
  private final ApiClient client;
  private final NodeAddresses addresses;
  private final Map<String, PodWorker> workers = new HashMap<>();

  NodePods(ApiClient client, NodeAddresses addresses) {
    this.client = client;
    this.addresses = addresses;
  }

  @Override
  public void replace(List<Pod> pods) {
    Set<String> present =
        pods.stream().map(pod -> pod.getMetadata().getUid()).collect(Collectors.toSet());
    List.copyOf(Sets.difference(workers.keySet(), present)).forEach(this::end);
    pods.forEach(this::put);
  }

  @Override
  public void put(Pod pod) {
    workers
        .computeIfAbsent(pod.getMetadata().getUid(), uid -> new PodWorker(client, addresses, pod))
        .observe(pod);
  }

  @Override
  public void remove(Pod pod) {
    end(pod.getMetadata().getUid());
  }

  private void end(String uid) {
    PodWorker worker = workers.remove(uid);
    if (worker != null) {
      worker.end();
    }
  }
}
