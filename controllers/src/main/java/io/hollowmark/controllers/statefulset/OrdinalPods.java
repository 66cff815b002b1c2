package io.hollowmark.controllers.statefulset;

import com.google.common.collect.DiscreteDomain;
import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeMultimap;
import com.google.common.collect.TreeRangeSet;
import com.google.common.primitives.Ints;
import io.hollowmark.controllers.ownership.ControllerHistory;
import io.hollowmark.controllers.ownership.PodAggregate;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Pods;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A StatefulSet's pods by their ordinals, with the ordinals of those that need attention. */
final class OrdinalPods implements PodAggregate {
  private final String setName;
  private final ReplicaCounts counts = new ReplicaCounts();
  private final NavigableMap<Integer, Pod> byOrdinal = new TreeMap<>();
  private final RangeSet<Integer> present = TreeRangeSet.create();
  private final NavigableSet<Integer> notReady = new TreeSet<>();
  private final NavigableSet<Integer> finished = new TreeSet<>();
  private final TreeMultimap<Long, Integer> byReadySince = TreeMultimap.create();

  /** Leaves out the pods that are being deleted. */
  private final TreeMultimap<String, Integer> byRevision = TreeMultimap.create();

  private final Multiset<String> revisionsInUse = LinkedHashMultiset.create(2);

  OrdinalPods(String setName) {
    this.setName = setName;
  }

  /** The number that ends a pod's name; -1 if the name is not one of the set's. */
  static int ordinal(String setName, Pod pod) {
    String name = pod.getMetadata().getName();
    Integer ordinal =
        name.startsWith(setName + "-") ? Ints.tryParse(name.substring(setName.length() + 1)) : null;
    return ordinal != null
            && ordinal >= 0
            && ordinal < Integer.MAX_VALUE
            && name.equals(setName + "-" + ordinal)
        ? ordinal
        : -1;
  }

  @Override
  public void add(Pod pod) {
    int ordinal = ordinal(setName, pod);
    if (ordinal < 0) {
      return;
    }
    counts.add(pod);
    byOrdinal.put(ordinal, pod);
    present.add(Range.closedOpen(ordinal, ordinal + 1));
    revisionsInUse.add(revision(pod));
    if (!Pods.terminating(pod)) {
      byRevision.put(revision(pod), ordinal);
      if (Pods.finished(pod)) {
        finished.add(ordinal);
      }
    }
    ReplicaCounts.readySince(pod)
        .filter(second -> ReplicaCounts.active(pod))
        .ifPresentOrElse(second -> byReadySince.put(second, ordinal), () -> notReady.add(ordinal));
  }

  @Override
  public void remove(Pod pod) {
    int ordinal = ordinal(setName, pod);
    if (ordinal < 0) {
      return;
    }
    counts.remove(pod);
    byOrdinal.remove(ordinal);
    present.remove(Range.closedOpen(ordinal, ordinal + 1));
    revisionsInUse.remove(revision(pod));
    byRevision.remove(revision(pod), ordinal);
    finished.remove(ordinal);
    notReady.remove(ordinal);
    ReplicaCounts.readySince(pod).ifPresent(second -> byReadySince.remove(second, ordinal));
  }

  ReplicaCounts counts() {
    return counts;
  }

  NavigableMap<Integer, Pod> byOrdinal() {
    return byOrdinal;
  }

  /** The ordinals in the range that have no pod. */
  ImmutableSortedSet<Integer> missing(Range<Integer> range) {
    return ImmutableRangeSet.copyOf(present.complement().subRangeSet(range))
        .asSet(DiscreteDomain.integers());
  }

  /** Those that have ended, and are not yet being deleted. */
  NavigableSet<Integer> finished() {
    return finished;
  }

  /** The lowest ordinal in the range whose pod is not available, or is being deleted. */
  Optional<Integer> firstUnavailable(Range<Integer> range, long readyBy) {
    return Stream.concat(
            Stream.of(notReady),
            byReadySince.keySet().tailSet(readyBy, false).stream().map(byReadySince::get))
        .flatMap(set -> Stream.ofNullable(set.ceiling(range.lowerEndpoint())))
        .filter(range)
        .min(Comparator.naturalOrder());
  }

  /** The highest ordinal in the range whose pod has another revision, and is not being deleted. */
  Optional<Integer> lastOutdated(Range<Integer> range, String updateRevision) {
    return byRevision.keySet().stream()
        .filter(revision -> !revision.equals(updateRevision))
        .map(revision -> byRevision.get(revision).lower(range.upperEndpoint()))
        .filter(ordinal -> ordinal != null && range.contains(ordinal))
        .max(Comparator.naturalOrder());
  }

  /** The ordinals outside the range whose pods are not yet being deleted, the highest first. */
  List<Integer> liveOutside(Range<Integer> range) {
    return byRevision.keySet().stream()
        .map(byRevision::get)
        .flatMap(
            set ->
                Stream.concat(
                    set.headSet(range.lowerEndpoint()).stream(),
                    set.tailSet(range.upperEndpoint()).stream()))
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  /** Not counting the pods that are being deleted. */
  int count(String revision) {
    return byRevision.get(revision).size();
  }

  boolean uses(String revision) {
    return revisionsInUse.contains(revision);
  }

  private static String revision(Pod pod) {
    return pod.getMetadata().getLabelsOrDefault(ControllerHistory.HASH_LABEL, "");
  }
}
