package io.hollowmark.controllers.statefulset;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class StatefulSetControllerTest {
  private final SimulatedCluster cluster = new SimulatedCluster(2);
  private final List<String> story = new ArrayList<>();

  StatefulSetControllerTest() {
    cluster.onChange(
        Kinds.POD,
        (before, after) -> {
          if (before == null || after == null) {
            story.add(
                (before == null ? "+" : "-")
                    + (before == null ? after : before).getMetadata().getName());
          }
        });
  }

  @Test
  void orderedSetGrowsUpwardsAndRollsAndShrinksDownwards() {
    cluster.workload(
        Kinds.STATEFUL_SET, "db", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}");
    assertThat(cluster.secondsUntil(() -> cluster.readyPods() == 3)).isBetween(3.0, 3.5);
    cluster.roll(Kinds.STATEFUL_SET, "db");
    cluster.advance(10);
    cluster.patch(Kinds.STATEFUL_SET, "db", "spec: {replicas: 1}");
    cluster.advance(10);
    assertThat(story)
        .containsExactly(
            "+db-0", "+db-1", "+db-2", "-db-2", "+db-2", "-db-1", "+db-1", "-db-2", "-db-1");
  }

  @Test
  void parallelSetStartsTogetherButRollsOneByOne() {
    cluster.workload(
        Kinds.STATEFUL_SET,
        "db",
        "replicas: 4, podManagementPolicy: Parallel, ordinals: {start: 5}");
    assertThat(cluster.secondsUntil(() -> cluster.readyPods() == 4)).isBetween(1.0, 1.5);
    story.clear();
    cluster.roll(Kinds.STATEFUL_SET, "db");
    assertThat(cluster.secondsUntil(() -> cluster.rolled(4))).isBetween(4 * 1.3, 4 * 2.0);
    assertThat(story)
        .containsExactly("-db-8", "+db-8", "-db-7", "+db-7", "-db-6", "+db-6", "-db-5", "+db-5");
  }

  @Test
  void availabilityIsLookedAtOnlyEveryMinReadySeconds() {
    List<Double> created = cluster.times(Kinds.POD, pod -> true);
    cluster.workload(
        Kinds.STATEFUL_SET, "db", "replicas: 2, minReadySeconds: 10", "start-delay: 3s");
    cluster.secondsUntil(() -> created.size() == 2);
    assertThat(created.get(1)).isBetween(20.0, 20.5);
  }
}
