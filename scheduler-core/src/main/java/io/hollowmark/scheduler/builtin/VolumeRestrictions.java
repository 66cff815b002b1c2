package io.hollowmark.scheduler.builtin;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.k8s.core.v1.VolumeSource;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Cohort;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Gives a {@code ReadWriteOncePod} claim to one pod at a time, and keeps apart the pods that name
 * one disk.
 */
final class VolumeRestrictions implements Filter {
  private static final Verdict IN_USE =
      Verdict.unschedulable(
          "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod");

  private static final Verdict DISK_CONFLICT =
      Verdict.unschedulable("node(s) had no available disk");

  private final ClusterHandle cluster;
  private final Claims claims;

  VolumeRestrictions(ClusterHandle cluster) {
    this.cluster = cluster;
    claims = new Claims(cluster);
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    Optional<Check> claimsFree = exclusiveClaims(pod);
    List<VolumeSource> disks = InlineDisks.of(pod);
    return disks.isEmpty()
        ? claimsFree
        : Optional.of(
            node ->
                node.pods().stream().anyMatch(other -> InlineDisks.conflict(disks, other))
                    ? DISK_CONFLICT
                    : claimsFree.map(check -> check.check(node)).orElse(Verdict.PASS));
  }

  private Optional<Check> exclusiveClaims(PodView pod) {
    List<String> exclusive =
        claims.of(pod).stream()
            .filter(claim -> claim.getSpec().getAccessModesList().contains("ReadWriteOncePod"))
            .map(claim -> claim.getMetadata().getName())
            .toList();
    if (exclusive.isEmpty()) {
      return Optional.empty();
    }
    Predicate<PodView> user =
        other ->
            other.namespace().equals(pod.namespace())
                && !Collections.disjoint(exclusive, Claims.namedBy(other));
    Multiset<String> usersByNode = LinkedHashMultiset.create();
    for (Cohort cohort : cluster.cohortsIn(pod.namespace())) {
      if (user.test(cohort.sample())) {
        cohort.forEachNode((node, count) -> usersByNode.add(node.name(), count));
      }
    }
    return Optional.of(
        node -> usersByNode.size() + DryRunCounts.surplus(node, user) > 0 ? IN_USE : Verdict.PASS);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return change instanceof Change.PodRemoved removed
        ? Optional.of(
            pod ->
                !Collections.disjoint(Claims.namedBy(pod), Claims.namedBy(removed.pod()))
                    || InlineDisks.conflict(InlineDisks.of(pod), removed.pod()))
        : Claims.helpedBy(change);
  }
}
