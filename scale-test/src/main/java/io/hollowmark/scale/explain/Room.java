package io.hollowmark.scale.explain;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.core.v1.Affinity;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.HostPort;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.scale.snapshot.Snapshot;
import io.hollowmark.scale.workload.Ref;
import io.hollowmark.scale.workload.Words;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What each node has left once its daemons, or all its pods, have taken their share. */
final class Room {
  /** By how much the daemons crowd a pod out of the node that comes closest. */
  record Squeeze(String resource, long allocatable, Map<String, Long> daemons, long request) {
    long shortfall() {
      return request + overhead() - allocatable;
    }

    String sum() {
      return resource
          + ": "
          + show(allocatable)
          + " allocatable - "
          + show(overhead())
          + " for daemons = "
          + show(allocatable - overhead())
          + " left, but the pod asks for "
          + show(request)
          + ": "
          + show(shortfall())
          + " short.\nDaemons: "
          + daemons.entrySet().stream()
              .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
              .map(share -> share.getKey() + " " + show(share.getValue()))
              .collect(joining(", "))
          + ".";
    }

    String advice() {
      return "Free "
          + show(shortfall())
          + " of "
          + resource
          + " on every node by shrinking or removing a DaemonSet, lower the pod's request to "
          + show(Math.max(0, allocatable - overhead()))
          + ", or use larger nodes. More nodes of this size will not help.";
    }

    private long overhead() {
      return daemons.values().stream().mapToLong(Long::longValue).sum();
    }

    private String show(long amount) {
      return Words.amount(resource, amount);
    }
  }

  private record Daemon(String name, DaemonPlacement placement, Amounts needs) {}

  private final Snapshot snapshot;
  private final List<Daemon> daemons;
  private final ListMultimap<String, Pod> podsByNode;
  private final Map<String, Map<String, Amounts>> overheads = new HashMap<>();
  private final Map<PodSpec, List<Node>> matching = new HashMap<>();
  private final Map<List<Object>, Optional<Squeeze>> squeezes = new HashMap<>();

  Room(Snapshot snapshot, Collection<DaemonSet> sets) {
    this.snapshot = snapshot;
    daemons =
        sets.stream()
            .filter(set -> !set.getMetadata().hasDeletionTimestamp())
            .map(
                set ->
                    new Daemon(
                        Metas.key(set),
                        new DaemonPlacement(set),
                        needs(set.getSpec().getTemplate().getSpec())))
            .toList();
    podsByNode =
        Multimaps.index(
            snapshot.all(Kinds.POD).stream().filter(pod -> !Pods.finished(pod)).iterator(),
            pod -> pod.getSpec().getNodeName());
  }

  /** Also right for a template, where a limit has not yet been copied to the missing request. */
  static Amounts needs(PodSpec pod) {
    return Amounts.requestedBy(
            pod,
            container -> {
              Map<String, Quantity> requests =
                  new HashMap<>(container.getResources().getLimitsMap());
              requests.putAll(container.getResources().getRequestsMap());
              return Amounts.of(requests);
            })
        .plus(new Amounts(0, 0, Map.of(Amounts.PODS, 1L)));
  }

  /** The nodes whose labels suit the pod. */
  List<Node> matching(PodSpec pod) {
    return matching.computeIfAbsent(
        wishes(pod).clearTolerations().build(),
        wishes ->
            snapshot.all(Kinds.NODE).stream()
                .filter(node -> NodeMatching.matches(wishes, node))
                .toList());
  }

  /** Those of them whose taints it also tolerates. */
  List<Node> eligible(PodSpec pod) {
    return matching(pod).stream()
        .filter(node -> Taints.barring(node, pod.getTolerationsList()).isEmpty())
        .toList();
  }

  /**
   * Present if some eligible node is large enough for the pod, but none is once its daemons are
   * there.
   */
  Optional<Squeeze> squeeze(PodSpec pod) {
    Amounts needs = needs(pod);
    return squeezes.computeIfAbsent(
        List.of(needs, wishes(pod).build()),
        key -> {
          List<Optional<Squeeze>> large =
              eligible(pod).stream()
                  .filter(
                      node ->
                          needs.names().stream()
                              .allMatch(name -> needs.get(name) <= allocatable(node).get(name)))
                  .map(node -> squeezeOn(node, needs))
                  .toList();
          return large.contains(Optional.<Squeeze>empty())
              ? Optional.empty()
              : large.stream()
                  .flatMap(Optional::stream)
                  .min(
                      comparingDouble(squeeze -> (double) squeeze.shortfall() / squeeze.request()));
        });
  }

  /**
   * Why the pod has no room beside the pods that the node holds now, other than its workload's own.
   */
  Optional<String> shortageOn(String nodeName, PodSpec pod, Ref workload) {
    List<Pod> others =
        podsByNode.get(nodeName).stream()
            .filter(other -> !Ref.ownerOf(other).equals(workload))
            .toList();
    Amounts used =
        others.stream().map(other -> needs(other.getSpec())).reduce(Amounts.NONE, Amounts::plus);
    Amounts needs = needs(pod);
    return snapshot
        .find(Kinds.NODE, "", nodeName)
        .map(Room::allocatable)
        .flatMap(
            total ->
                needs.names().stream()
                    .filter(name -> used.get(name) + needs.get(name) > total.get(name))
                    .findFirst()
                    .map(
                        name ->
                            "Of "
                                + Words.amount(name, total.get(name))
                                + " "
                                + name
                                + " there, "
                                + Words.amount(name, total.get(name) - used.get(name))
                                + " is free, and it asks for "
                                + Words.amount(name, needs.get(name))
                                + "."))
        .or(
            () ->
                HostPort.of(pod).stream()
                    .flatMap(
                        port ->
                            others.stream()
                                .filter(
                                    other ->
                                        HostPort.of(other.getSpec()).stream()
                                            .anyMatch(port::clashesWith))
                                .map(
                                    other ->
                                        "Pod "
                                            + Metas.key(other)
                                            + " holds host port "
                                            + port.port()
                                            + "."))
                    .findFirst());
  }

  private Optional<Squeeze> squeezeOn(Node node, Amounts needs) {
    Map<String, Amounts> overhead =
        overheads.computeIfAbsent(node.getMetadata().getName(), name -> overheadOf(node));
    return needs.names().stream()
        .map(
            name ->
                new Squeeze(
                    name,
                    allocatable(node).get(name),
                    Maps.filterValues(
                        Maps.transformValues(overhead, share -> share.get(name)),
                        share -> share > 0),
                    needs.get(name)))
        .filter(squeeze -> squeeze.shortfall() > 0)
        .findFirst();
  }

  /** Every daemon pod that belongs there, whether or not it has found room, and the static pods. */
  private Map<String, Amounts> overheadOf(Node node) {
    Map<String, Amounts> shares = new LinkedHashMap<>();
    for (Pod pod : podsByNode.get(node.getMetadata().getName())) {
      String owner = Metas.controller(pod.getMetadata()).map(OwnerReference::getKind).orElse("");
      if (owner.equals("Node") || (owner.equals("DaemonSet") && !snapshot.has(Kinds.DAEMON_SET))) {
        shares.put(
            Metas.key(pod.getMetadata().getNamespace(), Ref.ownerOf(pod).name()),
            needs(pod.getSpec()));
      }
    }
    daemons.stream()
        .filter(daemon -> daemon.placement().on(node) == DaemonPlacement.Verdict.RUN)
        .forEach(daemon -> shares.put(daemon.name(), daemon.needs()));
    return shares;
  }

  private static Amounts allocatable(Node node) {
    return Amounts.of(node.getStatus().getAllocatableMap());
  }

  private static PodSpec.Builder wishes(PodSpec pod) {
    return PodSpec.newBuilder()
        .putAllNodeSelector(pod.getNodeSelectorMap())
        .setAffinity(Affinity.newBuilder().setNodeAffinity(pod.getAffinity().getNodeAffinity()))
        .addAllTolerations(pod.getTolerationsList());
  }
}
