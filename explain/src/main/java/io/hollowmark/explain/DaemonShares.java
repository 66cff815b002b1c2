package io.hollowmark.explain;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.joining;

import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NodeFit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;

/** What each node's daemon pods and static pods take of it, which no other pod can ever have. */
final class DaemonShares {
  /** By how much the daemons crowd a pod out of the node that comes closest. */
  record Shortfall(String resource, long allocatable, Map<String, Long> daemons, long request) {
    long amount() {
      return request - left();
    }

    String sum() {
      return "%s: %s allocatable - %s for daemons = %s left, but the pod asks for %s: %s short.\nDaemons: %s."
          .formatted(
              resource,
              show(allocatable),
              show(allocatable - left()),
              show(left()),
              show(request),
              show(amount()),
              daemons.entrySet().stream()
                  .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                  .map(share -> share.getKey() + " " + show(share.getValue()))
                  .collect(joining(", ")));
    }

    String advice() {
      return "Free "
          + show(amount())
          + " of "
          + resource
          + " on every node by shrinking or removing a DaemonSet, "
          + (left() > 0 ? "lower the pod's request to " + show(left()) + ", " : "")
          + "or use larger nodes. More nodes of this size will not help.";
    }

    private long left() {
      return allocatable - daemons.values().stream().mapToLong(Long::longValue).sum();
    }

    private String show(long amount) {
      return Humanize.amount(resource, amount);
    }
  }

  private final Snapshot snapshot;
  private final NodeIndex nodes;
  private final List<PodDemands> daemons;
  private final Map<String, NodeInfo> withDaemonsOnly = new LinkedHashMap<>();
  private final Map<List<Object>, Optional<Shortfall>> shortfalls = new LinkedHashMap<>();

  DaemonShares(
      Snapshot snapshot, NodeIndex nodes, Collection<DaemonSet> sets, TemplateAdmission admission) {
    this.snapshot = snapshot;
    this.nodes = nodes;
    daemons =
        sets.stream()
            .filter(set -> !set.getMetadata().hasDeletionTimestamp())
            .map(admission::podOf)
            .toList();
  }

  /**
   * Present if some eligible node is large enough for the pod, but none is once its daemons are
   * there.
   */
  Optional<Shortfall> shortfall(PodDemands pod) {
    return shortfalls.computeIfAbsent(
        List.of(pod.requests(), NodeIndex.constraints(pod.spec())),
        key -> {
          List<Shortfall> crowded = new ArrayList<>();
          for (Node node : nodes.eligible(pod.spec())) {
            NodeInfo info =
                withDaemonsOnly.computeIfAbsent(
                    node.getMetadata().getName(), name -> withDaemonsOnly(node));
            List<String> lacking = info.insufficient(pod);
            if (lacking.isEmpty()) {
              return Optional.empty();
            }
            if (pod.fit().hasRoom(info.allocatable(), Amounts.NONE, 0)) {
              crowded.add(shortfall(info, pod, lacking.get(0)));
            }
          }
          return crowded.stream()
              .min(comparingDouble(each -> (double) each.amount() / each.request()));
        });
  }

  private static Shortfall shortfall(NodeInfo node, PodDemands pod, String resource) {
    ToLongFunction<PodDemands> share =
        each -> resource.equals(Amounts.PODS) ? 1 : each.requests().get(resource);
    Map<String, Long> shares = new LinkedHashMap<>();
    node.pods().stream()
        .filter(daemon -> share.applyAsLong(daemon) > 0)
        .forEach(
            daemon ->
                shares.put(
                    ObjectMetas.key(daemon.owner().namespace(), daemon.owner().name()),
                    share.applyAsLong(daemon)));
    return new Shortfall(
        resource, node.allocatable().get(resource), shares, share.applyAsLong(pod));
  }

  /** Every daemon pod that belongs there, whether or not it has found room, and the static pods. */
  private NodeInfo withDaemonsOnly(Node node) {
    Set<Ref> known = daemons.stream().map(PodDemands::owner).collect(toImmutableSet());
    NodeInfo info =
        nodes
            .info(node)
            .without(
                pod ->
                    !pod.isStatic()
                        && !(pod.owner().is(Kinds.DAEMON_SET)
                            && !snapshot.has(Kinds.DAEMON_SET)
                            && !known.contains(pod.owner())));
    daemons.stream().filter(daemon -> NodeFit.eligible(daemon.spec(), node)).forEach(info::add);
    return info;
  }
}
