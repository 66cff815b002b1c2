package io.hollowmark.scheduler;

import static io.hollowmark.scheduler.NodeDraft.node;
import static io.hollowmark.scheduler.PodDraft.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The node has 8 cores in two zones, so two pods of 3 cores leave room for 2 in neither. */
class NumaReservationTest {
  private static final SchedulerSettings SETTINGS =
      Rig.settings(
          "profiles: [{plugins: {multiPoint: {enabled: [{name: NodeResourceTopologyMatch}]}}}]");

  private final Rig rig = new Rig(SETTINGS).put(node("a").cpu(8));

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void burstCountsWhatItHasJustReserved(boolean namesItsPods) {
    publish(4, 4, namesItsPods ? Optional.of(Set.of()) : Optional.empty());
    rig.put(pod("one").guaranteed(3), pod("two").guaranteed(3), pod("three").guaranteed(2));
    assertThat(rig.bound).containsOnlyKeys("one", "two");
    assertThat(rig.message("three")).contains("cannot align container");

    assertThat(rig.delete("one").bound).containsKey("three");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void podThatTheObjectShowsIsNotCountedTwice(boolean namesItsPods) {
    publish(4, 4, namesItsPods ? Optional.of(Set.of()) : Optional.empty());
    rig.put(pod("one").guaranteed(3));
    publish(1, 4, namesItsPods ? Optional.of(Set.of("one")) : Optional.empty());
    assertThat(rig.put(pod("two").guaranteed(4)).bound).containsKey("two");
  }

  @Test
  void alignedPodsAreBoundToANodeOneByOne() {
    Promise<Void> first = Promise.promise();
    rig.bindings = pod -> pod.equals("one") ? first.future() : Future.succeededFuture();
    publish(4, 4, Optional.empty());
    assertThat(rig.put(pod("one").guaranteed(3), pod("two").guaranteed(3)).bound)
        .containsOnlyKeys("one");
    first.complete();
    assertThat(rig.settle().bound).containsOnlyKeys("one", "two");
  }

  @Test
  void nothingIsPlacedBeforeTheTopologiesAreListed() {
    Rig early =
        new Rig(SETTINGS, 1, kind -> !kind.equals(NumaTopology.KIND))
            .put(node("a"))
            .put(pod("p").guaranteed(1));
    assertThat(early.bound).isEmpty();
    early.watched(NumaTopology.KIND).replace(List.of());
    assertThat(early.settle().bound).containsKey("p");
  }

  private void publish(long firstCores, long secondCores, Optional<Set<String>> counted) {
    rig.put(
        NumaTopology.KIND,
        new NumaTopology(
                "a",
                NumaTopology.SINGLE_NUMA_NODE,
                NumaTopology.Scope.CONTAINER,
                List.of(zone(0, firstCores), zone(1, secondCores)),
                counted)
            .toObject());
  }

  private static NumaTopology.Zone zone(int number, long cores) {
    long memory = 8L << 30;
    return new NumaTopology.Zone(
        number,
        Map.of("cpu", 4000L, "memory", memory),
        Map.of("cpu", cores * 1000, "memory", memory - (cores < 4 ? 1L << 30 : 0)),
        Map.of());
  }
}
