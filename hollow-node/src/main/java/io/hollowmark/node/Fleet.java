package io.hollowmark.node;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Credentials;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;

/** The hollow nodes of one process, spread over its loops. Safe for any thread. */
public final class Fleet implements AutoCloseable {
  private static final String USER_AGENT = "kubelet/v1.34.3 (linux/amd64) kubernetes/df11db1";
  private static final List<String> NODE_GROUPS = List.of("system:nodes");

  private record Member(NodePool pool, int index) {}

  private final Engine engine;
  private final FleetConfig config;
  private final ApiClient admin;
  private final Map<String, Member> members = new LinkedHashMap<>();
  private final Map<String, Kubelet> running = new HashMap<>();
  private final Multiset<String> made = HashMultiset.create();

  private Fleet(Engine engine, FleetConfig config) {
    this.engine = engine;
    this.config = config;
    this.admin = engine.client(config.access(), "hollow");
  }

  /** Blocks until every node is registered and Ready. */
  public static Fleet start(Engine engine, FleetConfig config) {
    Fleet fleet = new Fleet(engine, config);
    config
        .pools()
        .forEach(pool -> fleet.admin.loop().await(() -> fleet.add(pool.prefix(), pool.count())));
    return fleet;
  }

  /** The nodes of the pool with this name, oldest first. */
  public synchronized List<String> names(String pool) {
    return List.copyOf(
        Maps.filterValues(members, member -> member.pool().prefix().equals(pool)).keySet());
  }

  /** Succeeds with the new nodes' names once they are Ready. */
  public synchronized Future<List<String>> add(String pool, int count) {
    NodePool shape =
        config.pools().stream()
            .filter(each -> each.prefix().equals(pool))
            .findFirst()
            .orElseThrow();
    List<String> names = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      names.add(shape.nodeName(made.add(pool, 1)));
      members.put(names.get(i), new Member(shape, made.size() - 1));
    }
    return resume(names).map(names);
  }

  /** Stops the nodes and deletes their Nodes. */
  public synchronized Future<Void> remove(Collection<String> names) {
    names.forEach(members::remove);
    return stop(names)
        .compose(
            stopped -> {
              Promise<Void> done = Promise.promise();
              admin
                  .loop()
                  .execute(
                      () ->
                          Future.all(
                                  names.stream()
                                      .map(name -> admin.delete(Kinds.NODE, Metas.named("", name)))
                                      .toList())
                              .<Void>mapEmpty()
                              .onComplete(done));
              return done.future();
            });
  }

  /** Silences the nodes. Their Nodes stay. */
  public synchronized Future<Void> stop(Collection<String> names) {
    names.stream().map(running::remove).filter(Objects::nonNull).forEach(Kubelet::stop);
    return Future.succeededFuture();
  }

  /** Starts stopped nodes again. */
  public synchronized Future<Void> resume(Collection<String> names) {
    return Future.all(
            names.stream()
                .map(name -> running.computeIfAbsent(name, this::launch).ready())
                .toList())
        .mapEmpty();
  }

  public Future<Void> restart(Collection<String> names) {
    return stop(names).compose(stopped -> resume(names));
  }

  /** How many Lease renewals this process has begun late. */
  public long lateLeases() {
    return NodeLease.LATE.sum();
  }

  @Override
  public synchronized void close() {
    running.values().forEach(Kubelet::stop);
  }

  private Kubelet launch(String name) {
    Member member = requireNonNull(members.get(name));
    Loop loop = engine.newLoop();
    String user = "system:node:" + name;
    ClusterAccess access =
        config.authority() == null
            ? config.access().impersonating(user, NODE_GROUPS)
            : config.access().as(Credentials.of(config.authority().client(user, NODE_GROUPS)));
    Kubelet kubelet =
        new Kubelet(
            new ApiClient(engine.connect(access, loop, USER_AGENT), loop)
                .observedBy(config.observer()),
            name,
            member.pool(),
            NodeAddresses.of(member.index()),
            new SplittableRandom(config.seed() + member.index()));
    loop.execute(kubelet::start);
    return kubelet;
  }
}
