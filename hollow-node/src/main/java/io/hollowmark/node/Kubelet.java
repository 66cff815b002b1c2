package io.hollowmark.node;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.kube.cache.Caches;
import io.hollowmark.kube.cache.Reflector;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.client.RateLimit;
import io.hollowmark.kube.client.Retries;
import io.hollowmark.kube.failure.CannotRun;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.kube.time.Times;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One hollow node: it registers, then keeps its Lease and its pods. Confined to its client's loop,
 * but for {@link #ready} and {@link #stop}.
 */
final class Kubelet {
  private final ApiClient client;
  private final Node node;
  private final RandomGenerator random;
  private final NodePods pods;
  private final Reflector<Pod> podWatch;
  private final Promise<Void> ready = Promise.promise();
  private @Nullable NodeLease lease;

  Kubelet(
      ApiClient client,
      String name,
      NodePool pool,
      NodeAddresses addresses,
      RandomGenerator random) {
    this.client = client;
    this.random = random;
    this.node = describe(name, pool, addresses, Times.of(client.loop().now()));
    this.pods = new NodePods(client.limitedTo(new RateLimit(50, 100)), addresses);
    this.podWatch =
        new Reflector<>(
                client, Kinds.POD, Query.ALL.withFields("spec.nodeName=" + name), pods, random)
            .keeping(Caches::withoutManagedFields);
  }

  void start() {
    Retries.patiently(client.loop(), this::register)
        .onSuccess(
            registered -> {
              lease = new NodeLease(client, registered.getMetadata(), random);
              lease.renew();
              podWatch.start();
            })
        .<Void>mapEmpty()
        .onComplete(ready);
  }

  Future<Void> ready() {
    return ready.future();
  }

  void stop() {
    client
        .loop()
        .execute(
            () -> {
              podWatch.stop();
              pods.replace(List.of());
              if (lease != null) {
                lease.stop();
              }
              client.transport().close();
            });
  }

  private Future<Node> register() {
    return client
        .create(Kinds.NODE, node)
        .recover(
            failure ->
                ApiException.code(failure) != 409
                    ? Future.failedFuture(failure)
                    : client
                        .get(Kinds.NODE, "", node.getMetadata().getName())
                        .compose(
                            existing ->
                                Marks.hollow(existing)
                                    ? client.updateStatus(
                                        Kinds.NODE,
                                        existing.toBuilder().setStatus(node.getStatus()).build())
                                    : Future.failedFuture(
                                        new CannotRun(
                                            "the node "
                                                + existing.getMetadata().getName()
                                                + " exists and is not a hollow node"))));
  }

  private static Node describe(String name, NodePool pool, NodeAddresses addresses, Time now) {
    Node.Builder node = Node.newBuilder();
    node.getMetadataBuilder()
        .setName(name)
        .putLabels("kubernetes.io/hostname", name)
        .putLabels("kubernetes.io/os", "linux")
        .putLabels("kubernetes.io/arch", "amd64")
        .putLabels(Marks.NODE, "true")
        .putAllLabels(pool.labels());
    node.getSpecBuilder().addAllTaints(pool.taints());
    NodeStatus.Builder status =
        node.getStatusBuilder()
            .putAllCapacity(pool.allocatable())
            .putAllAllocatable(pool.allocatable());
    status.addAddressesBuilder().setType("InternalIP").setAddress(addresses.node());
    status.getDaemonEndpointsBuilder().getKubeletEndpointBuilder().setPort(1);
    status.getNodeInfoBuilder().setKubeletVersion("v1.34.3");
    status
        .addConditionsBuilder()
        .setType("Ready")
        .setStatus("True")
        .setReason("KubeletReady")
        .setMessage("kubelet is posting ready status")
        .setLastHeartbeatTime(now)
        .setLastTransitionTime(now);
    return node.build();
  }
}
