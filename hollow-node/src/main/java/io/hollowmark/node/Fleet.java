package io.hollowmark.node;

import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Credentials;
import io.hollowmark.kube.time.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** The hollow nodes of one process, spread over its loops. */
public final class Fleet implements AutoCloseable {
  private static final String USER_AGENT = "kubelet/v1.34.3 (linux/amd64) kubernetes/df11db1";
  private static final List<String> NODE_GROUPS = List.of("system:nodes");
  private static final int STARTING_AT_ONCE = 50;

  private final List<Kubelet> kubelets = new ArrayList<>();

  private Fleet() {}

  /** Blocks until every node is registered and Ready. */
  public static Fleet start(Engine engine, FleetConfig config) {
    Fleet fleet = new Fleet();
    List<Loop> loops = Stream.generate(engine::newLoop).limit(engine.threads()).toList();
    SplittableRandom random = new SplittableRandom(config.seed());
    Deque<Kubelet> starting = new ArrayDeque<>();
    try {
      for (NodePool pool : config.pools()) {
        for (int i = 0; i < pool.count(); i++) {
          String name = pool.prefix() + "-" + i;
          int index = fleet.kubelets.size();
          Loop loop = loops.get(index % loops.size());
          ApiClient client =
              new ApiClient(
                      engine.connect(identity(config, "system:node:" + name), loop, USER_AGENT),
                      loop)
                  .observedBy(config.observer());
          Kubelet kubelet =
              new Kubelet(client, name, pool, NodeAddresses.of(index), random.split());
          fleet.kubelets.add(kubelet);
          loop.execute(kubelet::start);
          starting.add(kubelet);
          if (starting.size() > STARTING_AT_ONCE) {
            starting.remove().awaitReady();
          }
        }
      }
      starting.forEach(Kubelet::awaitReady);
    } catch (RuntimeException e) {
      fleet.close();
      throw e;
    }
    return fleet;
  }

  /** Stops the kubelets. Their Nodes stay. */
  @Override
  public void close() {
    kubelets.forEach(Kubelet::stop);
  }

  private static ClusterAccess identity(FleetConfig config, String user) {
    return config.authority() == null
        ? config.access().impersonating(user, NODE_GROUPS)
        : config.access().as(Credentials.of(config.authority().client(user, NODE_GROUPS)));
  }
}
