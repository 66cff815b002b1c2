package io.hollowmark.node;

import java.util.stream.Stream;
import static com.google.common.base.Preconditions.checkState;
import static io.hollowmark.runtime.Future.failedFuture;
import static io.hollowmark.runtime.Future.succeededFuture;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ConcurrencyLimiter;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.node.address.NodeAddressAllocator;
import io.hollowmark.node.behaviour.PodBehaviour;
import io.hollowmark.node.kubelet.LeaseMetrics;
import io.hollowmark.node.kubelet.NodeOwnership;
import io.hollowmark.node.numa.NumaZones;
import io.hollowmark.runtime.CannotRun;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.Promise;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The hollow nodes of one process, spread over its loops. Any thread may call it; a caller on a
 * loop gets its answer on that loop.
 */
public final class Fleet implements AutoCloseable {
  static final String USER_AGENT = "hollow";

  /** New nodes join no faster than the server takes them. */
  private static final int STARTING_AT_ONCE = 100;

  private static final int DELETING_AT_ONCE = 50;

  private final Environment environment;
  private final FleetConfig config;
  private final Loop loop;
  private final ApiClient operator;
  private final LeaseMetrics vitals;
  private final KubeletFactory launcher;
  private final NodeAddressAllocator slots;
  private final List<Node> realNodes;
  private final NodeOwnership tenure;

  /** The hollow Nodes that were there before the fleet. */
  private final Map<String, Node> earlier = new LinkedHashMap<>();

  private final ConcurrencyLimiter starting = new ConcurrencyLimiter(STARTING_AT_ONCE);
  private final ConcurrencyLimiter deleting = new ConcurrencyLimiter(DELETING_AT_ONCE);

  /** Changed only on the loop. */
  private final Map<String, KubeletFactory.Member> members =
      Collections.synchronizedMap(new LinkedHashMap<>());

  private final Multiset<String> numbered = LinkedHashMultiset.create();
  private boolean closed;

  private Fleet(Environment environment, List<Loop> loops, FleetConfig config, ApiClient operator, List<Node> existing) { this.environment = environment;
    tenure = new NodeOwnership(environment.newHolder());
    this.config = config;
    this.operator = operator;
    loop = operator.loop();
    vitals = new LeaseMetrics();
    Map<String, NodePool> planned = new LinkedHashMap<>();
    config
        .pools()
        .forEach(pool -> nextNames(pool, pool.count()).forEach(name -> planned.put(name, pool)));
    config.pools().forEach(pool -> numbered.add(pool.prefix(), pool.count()));
    List<String> names = List.copyOf(planned.keySet());
    realNodes = existing.stream().filter(node -> !HollowLabels.isHollow(node)).toList();
    existing.stream()
        .filter(HollowLabels::isHollow)
        .forEach(node -> earlier.put(node.getMetadata().getName(), node));
    StartChecks.checkRealNodes(config, realNodes, names);
    slots = new NodeAddressAllocator(config.options().addresses(), names, existing);
    Set<String> elsewhere =
        IntStream.range(0, names.size())
            .filter(index -> !config.options().shard().runs(index))
            .mapToObj(names::get)
            .collect(toSet());
    launcher =
        new KubeletFactory(environment, loops,
            config,
            vitals,
            tenure,
            name -> !elsewhere.contains(name),
            this::useEndpointAddresses);
    names.stream()
        .filter(name -> !elsewhere.contains(name))
        .forEach(
            name ->
                members.put(
                    name,
                    launcher.member(
                        name, slots.of(name), requireNonNull(planned.get(name)), List.of())));
  }

  /** Blocks until every node is registered and Ready. */
  public static Fleet start(Environment environment, FleetConfig config) {
    
    StartChecks.checkPlan(config, environment.dials(config.access().server()));
    List<Loop> loops = newLoops(environment); Loop loop = loops.get(0); Fleet fleet = loop.await(() -> plan(environment, loops, config));
    try {
      loop.await(fleet::startAll);
    } catch (RuntimeException e) {
      fleet.close();
      throw e;
    }
    io.micrometer.core.instrument.Gauge.builder("hollowmark.nodes", fleet, Fleet::size)
        .register(environment.telemetry().meters());
    io.micrometer.core.instrument.FunctionCounter.builder(
            "hollowmark.leases.late", fleet, Fleet::lateLeases)
        .register(environment.telemetry().meters());
    return fleet;
  }

  /**
   * Refuses what is wrong whatever the server says, such as more nodes than addresses or open
   * files.
   */
  public static void check(FleetConfig config) {
    StartChecks.checkPlan(config, true);
  }

  /** Like {@link #start} for a caller that must not block. */
public static Future<Fleet> launch(Environment environment, FleetConfig config) {
List<Loop> loops = newLoops(environment);
return onCallersLoop(environment, startOn(loops.get(0), () -> plan(environment, loops, config)
.compose(fleet -> fleet.startAll().map(fleet).onFailure(refused -> fleet.stopAll()))));
}

private static List<Loop> newLoops(Environment environment) {
return Stream.generate(environment::newLoop).limit(environment.parallelism()).toList();
}

  /** Looks at the cluster and decides each node's addresses. Call it on the first loop. */
  private static Future<Fleet> plan(Environment environment, List<Loop> loops, FleetConfig config) { Loop loop = loops.get(0); ApiClient operator = ApiClient.connect(environment, config.access(), loop, USER_AGENT);
    return Retries.patiently(loop, () -> operator.list(Kinds.NODE, Query.ALL))
        .map(existing -> new Fleet(environment, loops, config, operator, existing))
        .onFailure(refused -> operator.transport().close());
  }

  private Future<Void> startAll() {
    boolean numa = config.pools().stream().anyMatch(pool -> pool.numa() != null);
    List<String> names = List.copyOf(members.keySet());
    // The first goes alone: of two processes that start together, the loser then has no node yet.
    int first = Math.min(1, names.size());
    return claim(names)
        .compose(
            free ->
                numa ? NumaZones.define(operator, config.marks()) : Future.<Void>succeededFuture())
        .compose(defined -> startInTurn(names.subList(0, first)))
        .compose(won -> startInTurn(names.subList(first, names.size())));
  }

  private Future<Void> claim(List<String> names) {
    return tenure.claim(
        operator, names.stream().map(earlier::get).filter(Objects::nonNull).toList());
  }

  private void useEndpointAddresses() {
    launcher.useEndpointAddresses();
    members.values().forEach(member -> member.loop().execute(member::useEndpointAddress));
  }

  /** The labels that its Nodes have, and no others. */
  public Map<String, String> selector() {
    return ImmutableMap.of(HollowLabels.HOLDER, tenure.holder().id());
  }

  /** The nodes of the pool with this name, oldest first. */
  public List<String> names(String pool) {
    synchronized (members) {
      return List.copyOf(
          Maps.filterValues(members, member -> member.pool.prefix().equals(pool)).keySet());
    }
  }

  /** What the pod's containers will do, if it is bound to one of these nodes. */
  public Optional<PodBehaviour> behaviourOf(Pod pod) {
    return Optional.ofNullable(members.get(pod.getSpec().getNodeName()))
        .map(member -> KubeletConfigs.scripts(member.pool, config).apply(pod));
  }

  /** How many nodes it has, stopped ones too. */
  public int size() {
    return members.size();
  }

  /** Succeeds with the new nodes' names once they are Ready. A name is never used twice. */
  public Future<List<String>> add(String pool, int count) {
    return add(pool, count, List.of());
  }

  /**
   * The new Nodes are created with these taints beside the pool's, until they are {@link #lift
   * lifted}.
   */
  public Future<List<String>> add(String pool, int count, List<Taint> startupTaints) {
    return command(
        () -> {
          NodePool shape =
              config.pools().stream()
                  .filter(each -> each.prefix().equals(pool))
                  .findFirst()
                  .orElseThrow(
                      () ->
                          new BadInput(
                              "no pool is named \""
                                  + pool
                                  + "\" "
                                  + Suggestions.hint(
                                      pool, Lists.transform(config.pools(), NodePool::prefix))));
          checkState(config.options().shard().count() == 1, "a shard cannot add nodes by itself");
          NodeAddressAllocator.checkRoom(config.options().addresses(), (long) size() + count);
          if (environment.dials(config.access().server())) {
            StartChecks.checkOpenFiles(config, size() + count);
          }
          List<String> names = nextNames(shape, count);
          StartChecks.checkRealNodes(config, realNodes, names);
          slots.assign(names);
          numbered.add(pool, count);
          names.forEach(
              name ->
                  members.put(name, launcher.member(name, slots.of(name), shape, startupTaints)));
          return claim(names)
              .onFailure(refused -> names.forEach(members::remove))
              .compose(free -> startInTurn(names))
              .map(names);
        });
  }

  /** Takes the start-up taints off these nodes, as the kubeconfig's user. Other taints stay. */
  public Future<Void> lift(Collection<String> names) {
    return each(names, KubeletFactory.Member::lift);
  }

  /** Stops the nodes, and deletes their Nodes and what belongs to those. */
  public Future<Void> remove(Collection<String> names) {
    return command(
        () -> {
          List<Future<Void>> removals = new ArrayList<>();
          known(names)
              .forEach(
                  (name, member) -> {
                    members.remove(name);
                    removals.add(
                        on(member, KubeletFactory.Member::stop)
                            .compose(
                                stopped ->
                                    deleting.run(
                                        () ->
                                            Cleanup.deleteNode(
                                                operator,
                                                tenure,
                                                name,
                                                member.pool.numa() != null)))
                            .onSuccess(deleted -> slots.release(name)));
                  });
          return Future.all(removals).mapEmpty();
        });
  }

  /** Silences the nodes, as when their kubelets are killed. Their Nodes and pods stay. */
  public Future<Void> stop(Collection<String> names) {
    return each(names, KubeletFactory.Member::stop);
  }

  /** Starts stopped nodes again, all at once. Their pods go on from where they were. */
  public Future<Void> resume(Collection<String> names) {
    return each(names, KubeletFactory.Member::start);
  }

  public Future<Void> restart(Collection<String> names) {
    return each(names, member -> member.stop().compose(stopped -> member.start()));
  }

  /** How many Lease renewals this process has begun more than five seconds late. */
  public long lateLeases() {
    return vitals.lateLeases();
  }

  /** Writes a {@link ShardReport} now and every ten seconds, until the result is closed. */
  public AutoCloseable reportAsShard() {
    ShardReporter reporter =
        new ShardReporter(operator, tenure.holder(), config.options().shard(), this::size, vitals);
    loop.execute(reporter::start);
    return () -> loop.execute(reporter::stop);
  }

  /** Stops the nodes. Their Nodes stay. Not for a loop, since it waits until they are silent. */
  @Override
  public void close() {
    loop.await(this::stopAll);
  }

  @CanIgnoreReturnValue
  private Future<Void> stopAll() {
    if (closed) {
      return succeededFuture();
    }
    closed = true;
    return Future.join(
            members.values().stream()
                .map(member -> on(member, KubeletFactory.Member::stop))
                .toList())
        .onComplete(
            stopped -> {
              tenure.holder().release();
              launcher.close();
              operator.transport().close();
            })
        .mapEmpty();
  }

  /** Only where one thread runs every loop. */
  int heldAddresses() {
    return members.values().stream().mapToInt(KubeletFactory.Member::heldAddresses).sum();
  }

  private List<String> nextNames(NodePool pool, int count) {
    int first = numbered.count(pool.prefix());
    return IntStream.range(first, first + count).mapToObj(pool::nodeName).toList();
  }

  private Future<Void> startInTurn(List<String> names) {
    return Future.all(
            names.stream()
                .map(
                    name ->
                        starting.run(
                            () -> {
                              KubeletFactory.Member member = members.get(name);
                              return closed || member == null
                                  ? Future.<Void>succeededFuture()
                                  : on(member, KubeletFactory.Member::start);
                            }))
                .toList())
        .mapEmpty();
  }

  private Future<Void> each(
      Collection<String> names, Function<KubeletFactory.Member, Future<Void>> action) {
    return command(
        () ->
            Future.all(known(names).values().stream().map(member -> on(member, action)).toList())
                .mapEmpty());
  }

  private Map<String, KubeletFactory.Member> known(Collection<String> names) {
    return Maps.toMap(
        names,
        name ->
            Optional.ofNullable(members.get(name))
                .orElseThrow(
                    () -> new BadInput("this process runs no node named \"" + name + "\"")));
  }

  private Future<Void> on(
      KubeletFactory.Member member, Function<KubeletFactory.Member, Future<Void>> action) {
    return loop.adopt(startOn(member.loop(), () -> action.apply(member)));
  }

  private <T> Future<T> command(Supplier<Future<T>> work) {
    return onCallersLoop(environment, startOn(loop, () -> closed ? failedFuture(new CannotRun("the nodes have been stopped")) : work.get())); }

private static <T> Future<T> onCallersLoop(Environment environment, Future<T> result) { Loop caller = environment.currentLoop();
    return caller == null ? result : caller.adopt(result);
  }

  private static <T> Future<T> startOn(Loop where, Supplier<Future<T>> work) {
    Promise<T> result = Promise.promise();
    where.execute(
        () -> Future.succeededFuture().compose(arrived -> work.get()).onComplete(result::handle));
    return result.future();
  }
}
