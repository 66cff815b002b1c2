package io.hollowmark.explain;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSelector;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.NodeFit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The scheduler refuses a pod because of one of its claims. */
final class Storage implements PodRule {
  static final String ZONE = "volume-zone";
  static final Set<String> CAUSES =
      ImmutableSet.of(ZONE, UnboundClaims.NO_CLASS, UnboundClaims.NO_VOLUME);
  private static final Pattern UNBOUND =
      Pattern.compile(
          "unbound immediate|find available persistent volumes|storageclass|non-existent|persistentvolume \"");

  private final Workload workload;
  private final IndexedSnapshot cluster;
  private final UnboundClaims unbound;
  private final Map<List<Object>, Optional<Cause>> reachByAffinity = new LinkedHashMap<>();

  Storage(Workload workload, IndexedSnapshot cluster, UnboundClaims unbound) {
    this.workload = workload;
    this.cluster = cluster;
    this.unbound = unbound;
  }

  static Stream<String> claimNames(Pod pod) {
    return pod.getSpec().getVolumesList().stream()
        .map(
            volume ->
                volume.getVolumeSource().hasEphemeral()
                    ? pod.getMetadata().getName() + "-" + volume.getName()
                    : volume.getVolumeSource().getPersistentVolumeClaim().getClaimName())
        .filter(name -> !name.isEmpty());
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (Unschedulable.refusal(pod).isEmpty()
        || claimNames(pod).findAny().isEmpty()
        || !cluster.consult(Kinds.PERSISTENT_VOLUME_CLAIM)) {
      return Optional.empty();
    }
    return claimNames(pod)
        .flatMap(
            name ->
                cluster
                    .snapshot()
                    .find(Kinds.PERSISTENT_VOLUME_CLAIM, workload.ref().namespace(), name)
                    .stream())
        .flatMap(claim -> check(pod, claim).stream())
        .min(comparing(PodProblem.PASSING::equals));
  }

  private Optional<PodProblem> check(Pod pod, PersistentVolumeClaim claim) {
    Optional<PersistentVolume> bound =
        cluster
            .snapshot()
            .find(Kinds.PERSISTENT_VOLUME, "", claim.getSpec().getVolumeName())
            .filter(volume -> UnboundClaims.openTo(volume, claim));
    if (bound.isPresent()) {
      return outOfReach(pod, claim, bound.get());
    }
    if (claim.getStatus().getPhase().equals("Bound")) {
      cluster.consult(Kinds.PERSISTENT_VOLUME);
      return Optional.empty();
    }
    if (!UNBOUND.matcher(Unschedulable.reasons(pod)).find()) {
      return Optional.empty();
    }
    Optional<PersistentVolume> free = unbound.fitting(claim);
    if (free.isPresent()) {
      return outOfReach(pod, claim, free.get())
          .or(() -> Optional.of(PodProblem.PASSING).filter(unused -> unbound.young(claim)));
    }
    return Optional.of(
        unbound
            .explain(claim)
            .map(cause -> cause.ofUnscheduled(pod, ""))
            .orElse(PodProblem.PASSING));
  }

  private Optional<PodProblem> outOfReach(
      Pod pod, PersistentVolumeClaim claim, PersistentVolume volume) {
    NodeSelector affinity = affinityOf(volume);
    if (affinity.getNodeSelectorTermsCount() == 0 || !cluster.snapshot().has(Kinds.NODE)) {
      return Optional.empty();
    }
    PodDemands demands = new PodDemands(workload.ref(), pod);
    return reachByAffinity
        .computeIfAbsent(
            List.of(affinity, demands.requests(), NodeIndex.constraints(pod.getSpec())),
            key -> reach(demands, affinity))
        .map(
            cause ->
                new Cause(
                        cause.name(),
                        "The volume "
                            + volume.getMetadata().getName()
                            + " of its claim "
                            + claim.getMetadata().getName()
                            + cause.evidence(),
                        cause.advice())
                    .ofUnscheduled(pod, ""));
  }

  private Optional<Cause> reach(PodDemands pod, NodeSelector affinity) {
    String place =
        affinity.getNodeSelectorTermsList().stream()
            .map(
                term ->
                    Stream.concat(
                            term.getMatchExpressionsList().stream(),
                            term.getMatchFieldsList().stream())
                        .map(
                            each ->
                                each.getKey()
                                    + (each.getOperator().equals("In")
                                        ? "="
                                        : " " + each.getOperator() + " ")
                                    + String.join("|", each.getValuesList()))
                        .collect(joining(" and ")))
            .collect(joining(" or "));
    List<Node> there = cluster.nodes().selectedBy(affinity);
    List<Node> usable = there.stream().filter(node -> NodeFit.eligible(pod.spec(), node)).toList();
    String needs = " can be used only where " + place;
    String move =
        " Or restore its data to a new volume elsewhere; deleting the claim can lose the data.";
    if (there.isEmpty()) {
      return zone(needs + ", and no node is there.", "Add a node with " + place + "." + move);
    }
    if (cluster.nodes().eligible(pod.spec()).isEmpty()) {
      return Optional.empty();
    }
    if (usable.isEmpty()) {
      return zone(
          needs
              + ", and the pod may use no node there: "
              + Humanize.some(
                  there.stream().map(node -> SpreadDomains.barred(node, pod.spec())).toList())
              + ".",
          "Make one of those nodes usable, or add a node with " + place + "." + move);
    }
    List<NodeInfo> nodes = usable.stream().map(cluster.nodes()::info).toList();
    // Where nodes elsewhere have no room either, the volume is not to blame.
    if (nodes.stream().anyMatch(node -> node.fits(pod))
        || cluster.nodes().eligible(pod.spec()).stream()
            .noneMatch(node -> cluster.nodes().info(node).fits(pod))) {
      return Optional.empty();
    }
    return zone(
        needs
            + ", and none of the "
            + Humanize.count(nodes.size(), "node")
            + " there has room. Take "
            + nodes.get(0).name()
            + ": "
            + Shortage.describe(nodes.get(0), pod),
        "Make room on a node with " + place + ", or add one there. Room elsewhere does not help.");
  }

  private static Optional<Cause> zone(String evidence, String advice) {
    return Optional.of(new Cause(ZONE, evidence, advice));
  }

  /** Older volumes give their zones in a label. */
  private static NodeSelector affinityOf(PersistentVolume volume) {
    String key = WellKnownLabels.ZONE;
    if (volume.getSpec().hasNodeAffinity() || !volume.getMetadata().containsLabels(key)) {
      return volume.getSpec().getNodeAffinity().getRequired();
    }
    NodeSelector.Builder zones = NodeSelector.newBuilder();
    zones
        .addNodeSelectorTermsBuilder()
        .addMatchExpressionsBuilder()
        .setKey(key)
        .setOperator("In")
        .addAllValues(Splitter.on("__").split(volume.getMetadata().getLabelsOrThrow(key)));
    return zones.build();
  }
}
