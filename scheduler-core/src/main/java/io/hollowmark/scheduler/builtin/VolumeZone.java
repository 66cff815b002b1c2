package io.hollowmark.scheduler.builtin;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Keeps a pod to the zone and region with which its volumes are labelled. A node with no such label
 * takes any volume.
 */
final class VolumeZone implements Filter {
  private static final String CURRENT = "topology.kubernetes.io/";
  private static final String FORMER = "failure-domain.beta.kubernetes.io/";
  private static final List<String> KEYS =
      List.of(CURRENT + "zone", CURRENT + "region", FORMER + "zone", FORMER + "region");
  private static final Verdict OTHER_ZONE =
      Verdict.unresolvable("node(s) had no available volume zone");

  private record Place(String key, List<String> values) {
    boolean holds(Map<String, String> labels) {
      return values.contains(
          labels.getOrDefault(key, labels.getOrDefault(key.replace(FORMER, CURRENT), "")));
    }
  }

  private final Claims claims;

  VolumeZone(ClusterHandle cluster) {
    claims = new Claims(cluster);
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    List<Place> places = new ArrayList<>(0);
    for (PersistentVolume volume : claims.volumesOf(pod)) {
      Maps.filterKeys(volume.getMetadata().getLabelsMap(), KEYS::contains)
          .forEach(
              (key, value) -> places.add(new Place(key, Splitter.on("__").splitToList(value))));
    }
    return places.isEmpty()
        ? Optional.empty()
        : Optional.of(
            node ->
                KEYS.stream().noneMatch(node.labels()::containsKey)
                        || places.stream().allMatch(place -> place.holds(node.labels()))
                    ? Verdict.PASS
                    : OTHER_ZONE);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return Claims.helpedBy(change);
  }
}
