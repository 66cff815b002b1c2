package io.hollowmark.node;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.ConcurrencyLimiter;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.client.guard.ForeignContents;
import io.hollowmark.client.guard.LeaseHolders;
import io.hollowmark.client.guard.RealNodes;
import io.hollowmark.client.guard.RunLease;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Removes what Hollowmark made in a cluster, which it knows by its labels, and nothing else. What a
 * live process uses stays. Confined to its client's loop.
 */
public final class Cleanup {

  private static final String HOLLOW = HollowLabels.NODE + "=true";
  private static final int AT_ONCE = 30;

  /**
   * How many objects of each resource were removed.
   *
   * @param kept what stays and why, a phrase for each
   * @param problems what could not be looked at or removed
   */
  public record Result(
      SortedMap<String, Integer> removed, Set<String> kept, List<String> problems) {}

  private final ApiClient client;
  private final ConcurrencyLimiter limiter = new ConcurrencyLimiter(AT_ONCE);
  private final Result result = new Result(new TreeMap<>(), new TreeSet<>(), new ArrayList<>());
  private final Set<String> realNodes = new LinkedHashSet<>();

  /** Whether to leave alone the run that has the cluster's Lease, unless it is {@link #deadRun}. */
  private final boolean sparesLiveRuns;

  private Optional<String> deadRun = Optional.empty();

  private Cleanup(ApiClient client, boolean sparesLiveRuns) {
    this.client = client;
    this.sparesLiveRuns = sparesLiveRuns;
  }

  /**
   * Fails only if the server cannot be asked at all.
   *
   * @param force whether to remove also what live processes use
   */
  public static Future<Result> run(ApiClient client, boolean force) {
    Cleanup cleanup = new Cleanup(client, !force);
    return Retries.patiently(
            client.loop(), () -> client.list(Kinds.NODE, Query.ALL.withLabels(HOLLOW)))
        .compose(nodes -> force ? cleanup.remove(nodes, Map.of()) : cleanup.removeDead(nodes));
  }

  private Future<Result> removeDead(List<Node> nodes) {
    Future<Optional<String>> dead = RunLease.deadRun(client).onSuccess(id -> deadRun = id);
    Future<Map<String, HolderIdentity>> live = LeaseHolders.ofNodes(client, nodes);
    return Future.all(dead, live).compose(judged -> remove(nodes, live.result()));
  }

  /** A Node that is new, or has a new holder, since the check belongs to a live process. */
  private Future<Result> remove(List<Node> judged, Map<String, HolderIdentity> live) {
    Map<String, HolderIdentity> dead = new LinkedHashMap<>();
    judged.forEach(node -> dead.put(node.getMetadata().getName(), LeaseHolders.holderOf(node)));
    dead.keySet().removeAll(live.keySet());
    Multiset<HolderIdentity> holders = LinkedHashMultiset.create(live.values());
    holders.forEachEntry(
        (holder, count) ->
            result
                .kept()
                .add(
                    count
                        + (count == 1 ? " node that " : " nodes that ")
                        + holder.describe()
                        + " runs ("
                        + Collections.min(Maps.filterValues(live, holder::equals).keySet())
                        + (count == 1 ? ")" : ", …)")));
    return removeRuns()
        .compose(
            done ->
                Future.join(
                    removeAll(
                        Kinds.CONFIG_MAP,
                        ShardReport.ALL,
                        report ->
                            !holders.contains(
                                new HolderIdentity(
                                    report
                                        .getMetadata()
                                        .getLabelsOrDefault(HollowLabels.HOLDER, "")))),
                    removeAll(
                        Kinds.CERTIFICATE_SIGNING_REQUEST,
                        Query.ALL.withLabels(HOLLOW),
                        request -> live.isEmpty())))
        .compose(
            done ->
                removeNodes(
                    HOLLOW,
                    node ->
                        LeaseHolders.holderOf(node)
                            .equals(dead.get(node.getMetadata().getName()))));
  }

  /** Removes only this run's Nodes and what they own, such as Leases. They should have stopped. */
  public static Future<Result> nodesOfRun(ApiClient client, String runId) {
    // Another process may have taken one over while this one was suspended.
    return new Cleanup(client, false)
        .removeNodes(
            HOLLOW + "," + HollowLabels.RUN + "=" + runId,
            node -> LeaseHolders.holderOf(node).inThisProcess());
  }

  private Future<Result> removeNodes(String labels, Predicate<Node> abandoned) {
    Query ours = Query.ALL.withLabels(labels);
    Set<String> staying = new LinkedHashSet<>();
    return removeAll(
            Kinds.NODE,
            ours,
            node -> {
              if (abandoned.test(node)) {
                return true;
              }
              staying.add(node.getMetadata().getName());
              return false;
            },
            node -> Deletions.deleteNode(client, node.getMetadata(), false))
        .compose(
            done ->
                removeAll(
                    NumaTopology.KIND,
                    ours,
                    zones -> !staying.contains(ObjectMetas.of(zones).getName())))
        .compose(done -> list(NumaTopology.KIND, Query.ALL))
        // Deleting the definition would take the objects of other nodes with it.
        .compose(
            left ->
                left.isEmpty()
                    ? removeAll(
                        Kinds.CUSTOM_RESOURCE_DEFINITION, ours, definition -> staying.isEmpty())
                    : succeededFuture(),
            failure -> problem(NumaTopology.KIND.resource(), failure))
        .map(result);
  }

  private Future<Void> removeRuns() {
    return RealNodes.list(client)
        .onSuccess(real -> real.forEach(node -> realNodes.add(node.getMetadata().getName())))
        // A run may have applied any kind that the server has.
        .compose(listed -> new ResourceDiscovery(client, this::problem).deletableKinds())
        .compose(kinds -> removeRuns(Query.ALL.withLabels(HollowLabels.RUN), kinds));
  }

  /**
   * Owners go before pods, which they would replace, then come definitions and namespaces, and last
   * the Lease that keeps other runs away. What nodes own goes with them.
   */
  private Future<Void> removeRuns(Query marked, List<Kind<?>> kinds) {
    Set<String> apart =
        Stream.of(
                Kinds.POD,
                Kinds.NAMESPACE,
                Kinds.NODE,
                Kinds.CSI_NODE,
                Kinds.LEASE,
                Kinds.CUSTOM_RESOURCE_DEFINITION)
            .map(Kind::resource)
            .collect(toImmutableSet());
    Query runs = marked.withLabels(marked.labels() + ",!" + HollowLabels.NODE);
    return Future.join(
            kinds.stream()
                .filter(kind -> !apart.contains(kind.resource()))
                .map(kind -> removeAll(kind, runs, object -> true))
                .toList())
        // No kubelet may be left to confirm that a pod has stopped.
        .compose(
            done ->
                removeAll(
                    Kinds.POD,
                    marked,
                    pod -> true,
                    pod ->
                        Deletions.delete(
                            client,
                            Kinds.POD,
                            pod.getMetadata(),
                            !realNodes.contains(pod.getSpec().getNodeName()))))
        .compose(done -> removeAll(Kinds.CUSTOM_RESOURCE_DEFINITION, runs, definition -> true))
        .compose(done -> removeAll(Kinds.NAMESPACE, marked, namespace -> true))
        .compose(
            done ->
                removeAll(
                    Kinds.LEASE,
                    runs,
                    lease -> !lease.getMetadata().getNamespace().equals(Deletions.NODE_LEASES)));
  }

  private <T extends Message> Future<Void> removeAll(
      Kind<T> kind, Query query, Predicate<T> chosen) {
    return removeAll(
        kind,
        query,
        chosen,
        object -> Deletions.delete(client, kind, ObjectMetas.of(object), false));
  }

  private <T extends Message> Future<Void> removeAll(
      Kind<T> kind, Query query, Predicate<T> chosen, Function<T, Future<Void>> remove) {
    return list(kind, query)
        .compose(objects -> withoutLiveRun(objects.stream().filter(chosen).toList()))
        .compose(
            objects ->
                Future.join(
                    objects.stream()
                        .map(object -> limiter.run(() -> removeOne(kind, object, remove)))
                        .toList()))
        .<Void>mapEmpty()
        .recover(failure -> problem(kind.resource(), failure));
  }

  /** A run takes the Lease before it makes anything, so it is read after each list. */
  private <T extends Message> Future<List<T>> withoutLiveRun(List<T> objects) {
    if (!sparesLiveRuns || objects.isEmpty()) {
      return succeededFuture(objects);
    }
    return RunLease.run(client)
        .map(
            run -> {
              if (run.isEmpty() || run.equals(deadRun)) {
                return objects;
              }
              result
                  .kept()
                  .add("all that belongs to the run " + run.get() + ", which is under way");
              return objects.stream()
                  .filter(
                      object ->
                          !ObjectMetas.of(object)
                              .getLabelsOrDefault(HollowLabels.RUN, "")
                              .equals(run.get()))
                  .toList();
            });
  }

  private <T extends Message> Future<Void> removeOne(
      Kind<T> kind, T object, Function<T, Future<Void>> remove) {
    ObjectMeta meta = ObjectMetas.of(object);
    return (sparesLiveRuns
            ? ForeignContents.of(client, kind, meta)
            : succeededFuture(Optional.<String>empty()))
        .compose(
            foreign -> {
              if (foreign.isPresent()) {
                result
                    .kept()
                    .add(
                        "the "
                            + kind.name()
                            + " "
                            + meta.getName()
                            + ", which holds "
                            + foreign.get());
                return succeededFuture();
              }
              return remove
                  .apply(object)
                  .onSuccess(gone -> result.removed().merge(kind.resource(), 1, Integer::sum));
            });
  }

  private <T extends Message> Future<List<T>> list(Kind<T> kind, Query query) {
    return limiter
        .run(() -> Retries.patiently(client.loop(), () -> client.list(kind, query)))
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? succeededFuture(List.of())
                    : failedFuture(failure));
  }

  private Future<Void> problem(String where, Throwable failure) {
    result.problems().add(where + ": " + failure.getMessage());
    return succeededFuture();
  }
}
