package io.hollowmark.explain;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.placement.NodeFit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A new pod needs what an old pod holds, and the old pod waits for the new one. */
final class SurgeBlocked implements PodRule {
  static final String CAUSE = "surge-blocked";
  static final String ADVICE =
      "Set maxSurge to 0 and maxUnavailable to 1 or more, so that an old pod goes first. You are then briefly a pod short.";

  private final Workload workload;
  private final IndexedSnapshot cluster;
  private final PodRevisions revisions;
  private final ListMultimap<String, Pod> oldByNode;
  private final ListMultimap<String, Pod> oldByClaim = ArrayListMultimap.create();
  private final boolean allPlaced;
  private final boolean makingWay;
  private final Map<List<String>, Optional<String>> heldByReasons = new LinkedHashMap<>();

  SurgeBlocked(Workload workload, IndexedSnapshot cluster) {
    this.workload = workload;
    this.cluster = cluster;
    revisions = new PodRevisions(workload, cluster);
    List<Pod> placed =
        workload.pods().stream()
            .filter(pod -> !Pods.finished(pod) && !pod.getSpec().getNodeName().isEmpty())
            .toList();
    oldByNode =
        Multimaps.index(
            placed.stream().filter(revisions::outdated).iterator(),
            pod -> pod.getSpec().getNodeName());
    oldByNode
        .values()
        .forEach(pod -> Storage.claimNames(pod).forEach(claim -> oldByClaim.put(claim, pod)));
    allPlaced = placed.size() >= workload.rollout().wanted();
    makingWay = cluster.makingWay(workload);
  }

  /** Whether no old pod may go before a new one is available. */
  static boolean keepsOldPods(Workload workload) {
    return workload.strategy().filter(strategy -> strategy.maxUnavailable() == 0).isPresent();
  }

  static String chain(Workload workload) {
    return "With "
        + workload.strategy().orElseThrow().describe()
        + ", no old pod goes until a new one is available.";
  }

  @Override
  public Optional<PodProblem> check(Pod pod) {
    if (oldByNode.isEmpty() || !revisions.updated(pod)) {
      return Optional.empty();
    }
    String node = DaemonPlacement.nodeOf(pod);
    boolean refused = Unschedulable.refusal(pod).isPresent();
    Optional<String> held =
        volumeHeld(pod)
            .or(
                () ->
                    !refused
                        ? Optional.empty()
                        : heldByReasons.computeIfAbsent(
                            List.of(node, Unschedulable.reasons(pod)), key -> roomHeld(pod, node)));
    if (held.isEmpty()) {
      return Optional.empty();
    }
    if (makingWay) {
      return Optional.of(PodProblem.PASSING);
    }
    if (!keepsOldPods(workload)) {
      return Optional.empty();
    }
    String evidence = held.get() + " " + chain(workload);
    return Optional.of(
        refused
            ? new Cause(CAUSE, evidence, ADVICE).ofUnscheduled(pod, node)
            : new PodProblem(
                CAUSE, ADVICE, "", "cannot start on " + node + ". " + evidence, ADVICE));
  }

  private Optional<String> roomHeld(Pod pod, String pinnedTo) {
    if (pinnedTo.isEmpty() && !allPlaced) {
      return Optional.empty();
    }
    PodDemands next = new PodDemands(workload.ref(), pod);
    for (Pod old : pinnedTo.isEmpty() ? oldByNode.values() : oldByNode.get(pinnedTo)) {
      NodeInfo node = cluster.nodes().find(old.getSpec().getNodeName()).orElse(null);
      if (node == null
          || !NodeFit.eligible(pod.getSpec(), node.node())
          || !node.without(
                  other ->
                      other.pod().getMetadata().getUid().equals(old.getMetadata().getUid())
                          && ObjectMetas.key(other.pod()).equals(ObjectMetas.key(old)))
              .fits(next)) {
        continue;
      }
      String place =
          "It needs the place of its own old pod "
              + old.getMetadata().getName()
              + " on "
              + node.name()
              + ". ";
      if (!node.fits(next)) {
        return Optional.of(place + Shortage.describe(node, next));
      }
      Optional<String> spread =
          pod.getSpec().getTopologySpreadConstraintsList().stream()
              .filter(
                  each -> SpreadDomains.refused(pod) && SpreadDomains.counts(each, pod).test(old))
              .findFirst()
              .map(
                  each ->
                      place
                          + "Its spread constraint over "
                          + each.getTopologyKey()
                          + ", with maxSkew "
                          + each.getMaxSkew()
                          + ", counts the old pods too.");
      if (spread.isPresent()) {
        return spread;
      }
    }
    return Optional.empty();
  }

  private Optional<String> volumeHeld(Pod pod) {
    boolean onePod = Unschedulable.reasons(pod).contains("ReadWriteOncePod");
    boolean oneNode =
        pod.getStatus().getPhase().equals("Pending")
            && cluster
                .warnings(pod, "FailedAttachVolume")
                .anyMatch(event -> event.getMessage().contains("Multi-Attach"));
    if (!onePod && !oneNode) {
      return Optional.empty();
    }
    cluster.consult(Kinds.PERSISTENT_VOLUME_CLAIM);
    String mode = onePod ? "ReadWriteOncePod" : "ReadWriteOnce";
    return Storage.claimNames(pod)
        .filter(
            name ->
                cluster
                    .snapshot()
                    .find(Kinds.PERSISTENT_VOLUME_CLAIM, workload.ref().namespace(), name)
                    .map(claim -> claim.getSpec().getAccessModesList().contains(mode))
                    .orElse(true))
        .flatMap(
            name ->
                oldByClaim.get(name).stream()
                    .filter(old -> !old.getSpec().getNodeName().equals(pod.getSpec().getNodeName()))
                    .limit(1)
                    .map(
                        old ->
                            "Its claim %s is %s, and its own old pod %s holds it on %s."
                                .formatted(
                                    name,
                                    mode,
                                    old.getMetadata().getName(),
                                    old.getSpec().getNodeName())))
        .findFirst();
  }
}
