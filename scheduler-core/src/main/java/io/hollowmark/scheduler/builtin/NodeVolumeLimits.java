package io.hollowmark.scheduler.builtin;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.PersistentVolumeSource;
import io.hollowmark.k8s.storage.v1.CSINodeDriver;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps the CSI volumes of a node within the number that its CSINode allows for each driver. */
final class NodeVolumeLimits implements Filter {
  private static final Verdict TOO_MANY = Verdict.unschedulable("node(s) exceed max volume count");

  private record CsiVolume(String driver, String handle) {}

  private final Claims claims;
  private final Watched<Map<String, Integer>> limits;

  NodeVolumeLimits(ClusterHandle cluster) {
    claims = new Claims(cluster);
    limits =
        cluster.watch(
            Kinds.CSI_NODE,
            node ->
                node.getSpec().getDriversList().stream()
                    .filter(driver -> driver.getAllocatable().hasCount())
                    .collect(
                        ImmutableMap.toImmutableMap(
                            CSINodeDriver::getName,
                            driver -> driver.getAllocatable().getCount(),
                            Math::min)));
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    Set<CsiVolume> wanted = volumesOf(pod).collect(toImmutableSet());
    return wanted.isEmpty()
        ? Optional.empty()
        : Optional.of(node -> exceeds(wanted, node) ? TOO_MANY : Verdict.PASS);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    boolean freed =
        change instanceof Change.PodRemoved removed && !Claims.namedBy(removed.pod()).isEmpty();
    return freed || QueueingHints.about(change, Kinds.CSI_NODE)
        ? QueueingHints.EVERYBODY
        : Claims.helpedBy(change);
  }

  private boolean exceeds(Set<CsiVolume> wanted, NodeView node) {
    Map<String, Integer> allowed = limits.get("", node.name()).orElse(Map.of());
    if (allowed.isEmpty()) {
      return false;
    }
    Set<CsiVolume> attached =
        node.pods().stream().flatMap(this::volumesOf).collect(toImmutableSet());
    return Sets.difference(wanted, attached).stream()
        .map(CsiVolume::driver)
        .distinct()
        .anyMatch(
            driver ->
                Sets.union(wanted, attached).stream()
                        .filter(volume -> volume.driver().equals(driver))
                        .count()
                    > allowed.getOrDefault(driver, Integer.MAX_VALUE));
  }

  private Stream<CsiVolume> volumesOf(PodView pod) {
    return claims.of(pod).stream().flatMap(claim -> volumeOf(claim).stream());
  }

  /** A claim without a volume counts for the provisioner of its class. */
  private Optional<CsiVolume> volumeOf(PersistentVolumeClaim claim) {
    Optional<PersistentVolumeSource> bound =
        claims.volumeOf(claim).map(volume -> volume.getSpec().getPersistentVolumeSource());
    return bound.isPresent()
        ? bound
            .filter(PersistentVolumeSource::hasCsi)
            .map(
                source ->
                    new CsiVolume(source.getCsi().getDriver(), source.getCsi().getVolumeHandle()))
        : claims
            .classOf(claim)
            .map(
                storageClass ->
                    new CsiVolume(storageClass.getProvisioner(), ObjectMetas.key(claim)));
  }
}
