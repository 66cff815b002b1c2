package io.hollowmark.node.traffic;

import static io.hollowmark.runtime.Future.failedFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.ConcurrencyLimiter;
import io.hollowmark.client.Query;
import io.hollowmark.client.Response;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.node.kubelet.KubeletClients;
import io.hollowmark.node.pod.PodSource;
import io.hollowmark.node.volume.VolumeManager;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * Lean traffic: all nodes share one loop, a watch on Nodes, a watch on each server's pods, and a
 * few connections. Confined to that loop.
 */
public final class SharedClients {
  /** Below the 100 streams that a server allows a connection. */
  private static final int IN_FLIGHT = 90;

  private record Partition(Line line, SharedWatch<Pod> pods) {}

  private final ApiServers servers;
  private final Loop loop;
  private final ReflectorGroup watches;
  private final List<Line> lines = new ArrayList<>();

  /** Of its own, so that Leases never wait behind pods. */
  private final Line heartbeats;

  private final Line general;
  private final SharedWatch<Node> nodes;
  private final List<Partition> partitions = new ArrayList<>();

  /**
   * @param ours tells the nodes that this process may come to run
   */
  public SharedClients(
      ApiServers servers, Loop loop, Predicate<String> ours, RandomGenerator random) {
    this.servers = servers;
    this.loop = loop;
    watches = new ReflectorGroup(random);
    heartbeats = new Line(servers.main());
    general = new Line(servers.main());
    nodes = new SharedWatch<>(Kinds.NODE, loop, node -> node.getMetadata().getName(), ours);
    watches.add(
        general.whole(), Kinds.NODE, Query.ALL.withLabels(HollowLabels.NODE + "=true"), nodes);
    for (ClusterAccess access : servers.holdingPods()) {
      Partition partition =
          new Partition(
              new Line(access),
              new SharedWatch<>(Kinds.POD, loop, pod -> pod.getSpec().getNodeName(), ours));
      partitions.add(partition);
      watches.add(
          partition.line().whole(),
          Kinds.POD,
          Query.ALL.withFields("spec.nodeName!="),
          partition.pods());
    }
  }

  public KubeletClients of(String node) {
    return new Share(node);
  }

  public void close() {
    watches.stop();
    lines.forEach(line -> line.transport.close());
  }

  /** A connection on which requests take turns. */
  private final class Line {
    private final Transport transport;
    private final ConcurrencyLimiter window = new ConcurrencyLimiter(IN_FLIGHT);

    Line(ClusterAccess access) {
      transport = servers.connect(access, loop, servers.userAgent("kubelet")).transport();
      lines.add(this);
    }

    ApiClient whole() {
      return new ApiClient(transport, loop);
    }

    /** A client whose calls are dropped once their node has stopped. */
    ApiClient until(BooleanSupplier stopped) {
      return new ApiClient(
          new Transport() {
            @Override
            public Future<Response> send(Call call) {
              return window.run(
                  () ->
                      stopped.getAsBoolean()
                          ? loop.sleep(Duration.ZERO)
                              .compose(due -> failedFuture(new IOException("the node has stopped")))
                          : transport.send(call));
            }

            @Override
            public Cancellable stream(Call call, Listener listener) {
              return transport.stream(call, listener);
            }

            @Override
            public void close() {}
          },
          loop);
    }
  }

  private final class Share implements KubeletClients {
    private final String node;
    private final ApiClient beats;
    private final ApiClient client;
    private final List<PodSource> podServers;
    private Cancellable watch = Cancellable.NOTHING;
    private boolean closed;

    Share(String node) {
      this.node = node;
      beats = heartbeats.until(() -> closed);
      client = general.until(() -> closed);
      podServers =
          partitions.stream()
              .<PodSource>map(
                  partition -> {
                    ApiClient writer = partition.line().until(() -> closed);
                    return new CachedPods(
                        node, writer, partition.pods(), new EventRecorder(writer, "kubelet", node));
                  })
              .toList();
    }

    @Override
    public boolean faithful() {
      return false;
    }

    @Override
    public ApiClient heartbeats() {
      return beats;
    }

    @Override
    public ApiClient client() {
      return client;
    }

    @Override
    public ApiClient operator() {
      return client;
    }

    @Override
    public EventRecorder events() {
      return podServers.get(0).events();
    }

    @Override
    public List<PodSource> podServers() {
      return podServers;
    }

    @Override
    public void watch(Reflector.Sink<Node> self) {
      watch = nodes.subscribe(node, self);
    }

    @Override
    public void close() {
      closed = true;
      watch.cancel();
      podServers.forEach(server -> server.events().stop());
    }
  }

  private record CachedPods(
      String node, ApiClient client, SharedWatch<Pod> pods, EventRecorder events)
      implements PodSource {
    @Override
    public Cancellable watch(Reflector.Sink<Pod> sink) {
      return pods.subscribe(node, sink);
    }

    @Override
    public Future<Pod> read(ObjectMeta pod) {
      return pods.get(node, pod.getUid())
          .map(Future::succeededFuture)
          .orElseGet(() -> failedFuture(new ApiException(404, "NotFound", "the pod is gone")));
    }

    @Override
    public void patched(Response answer) {
      pods.refresh(answer.as(Kinds.POD));
    }

    @Override
    public VolumeManager volumes(Pod pod) {
      return VolumeManager.IMAGINED;
    }

    @Override
    public boolean narrates() {
      return false;
    }
  }
}
