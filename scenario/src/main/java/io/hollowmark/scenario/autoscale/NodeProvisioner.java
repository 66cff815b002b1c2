package io.hollowmark.scenario.autoscale;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.node.Fleet;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * Adds the nodes of a scale-up. A real node needs its network's daemon pods before other pods can
 * run, so a new node is tainted until the daemon pods that tolerate the taint are on it, or for ten
 * seconds.
 */
record NodeProvisioner(Fleet fleet, ApiClient client, List<ApiClient> partitions) {
  static final Taint STARTING =
      Taint.newBuilder().setKey("hollowmark.io/starting").setEffect(Taints.NO_SCHEDULE).build();

  private static final Duration POLL = Duration.ofMillis(500);
  private static final int POLLS = 20;

  /** Succeeds once the nodes are open to every pod. */
  Future<Void> of(String pool, int count) {
    return fleet
        .add(pool, count, List.of(STARTING))
        .compose(names -> Future.results(names.stream().map(name -> open(name, 0)).toList()))
        .mapEmpty();
  }

  private Future<Void> open(String name, int polls) {
    return client
        .loop()
        .sleep(POLL)
        .compose(due -> client.get(Kinds.NODE, "", name))
        .compose(
            node ->
                Future.results(
                    partitions.stream().map(partition -> daemonsPlaced(partition, node)).toList()))
        .map(answers -> !answers.contains(false))
        .otherwise(false)
        .compose(
            placed -> placed || polls == POLLS ? fleet.lift(List.of(name)) : open(name, polls + 1));
  }

  private static Future<Boolean> daemonsPlaced(ApiClient partition, Node node) {
    return partition
        .list(Kinds.DAEMON_SET, Query.ALL)
        .compose(
            sets ->
                partition
                    .list(
                        Kinds.POD,
                        Query.ALL.withFields("spec.nodeName=" + node.getMetadata().getName()))
                    .map(
                        pods -> {
                          Set<Ref> owners =
                              pods.stream().map(Ref::ownerOf).collect(toImmutableSet());
                          return sets.stream()
                              .filter(
                                  set ->
                                      new DaemonPlacement(set).on(node)
                                          == DaemonPlacement.Verdict.RUN)
                              .allMatch(
                                  set ->
                                      owners.contains(Ref.of(Kinds.DAEMON_SET, set.getMetadata())));
                        }));
  }
}
