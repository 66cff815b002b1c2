package io.hollowmark.controllers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ControllersTest {
  private static final int PODS = 24;
  private static final int BUDGET = 4;

  @Test
  void rolloutMakesNoExtraPodAndKeepsItsBudgetThroughRestarts() {
    SimulatedCluster cluster = new SimulatedCluster(PODS);
    List<Double> created = cluster.times(Kinds.POD, pod -> true);
    cluster.workload(
        Kinds.DAEMON_SET, "agent", "updateStrategy: {rollingUpdate: {maxUnavailable: 4}}");
    cluster.workload(
        Kinds.DEPLOYMENT,
        "web",
        "replicas: 24, strategy: {rollingUpdate: {maxUnavailable: 4, maxSurge: 2}}");
    cluster.secondsUntil(() -> created.size() >= PODS / 2);
    cluster.restartControllers();
    cluster.secondsUntil(() -> cluster.readyPods() == 2 * PODS);
    Set<String> breaches = new LinkedHashSet<>();
    cluster.onChange(
        Kinds.POD,
        (before, after) -> {
          for (String app : List.of("agent", "web")) {
            List<Pod> alive =
                cluster.pods().stream()
                    .filter(
                        pod ->
                            pod.getMetadata().getLabelsOrThrow("app").equals(app)
                                && !Pods.terminating(pod))
                    .toList();
            long ready = alive.stream().filter(Pods::ready).count();
            if (alive.size() > PODS + (app.equals("web") ? 2 : 0) || ready < PODS - BUDGET) {
              breaches.add(app + " had " + alive.size() + " pods, " + ready + " Ready");
            }
          }
        });

    cluster.roll(Kinds.DAEMON_SET, "agent");
    cluster.roll(Kinds.DEPLOYMENT, "web");
    for (int more : List.of(1, 7, 15, 24, 40)) {
      cluster.secondsUntil(() -> created.size() >= 2 * PODS + more);
      cluster.restartControllers();
    }
    cluster.secondsUntil(() -> cluster.rolled(2 * PODS));

    assertThat(breaches).isEmpty();
    assertThat(created).hasSize(4 * PODS);
  }

  @Test
  void eachControllerHasARateLimitOfItsOwn() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.workload(Kinds.REPLICA_SET, "web", "replicas: 105");
    cluster.workload(Kinds.JOB, "batch", "parallelism: 105");
    // Each makes 105 pods and up to 25 Events, of which 30 are a burst.
    assertThat(cluster.secondsUntil(() -> cluster.pods().size() == 210)).isBetween(3.7, 5.1);
  }

  @Test
  void unknownControllerIsRefusedWithASuggestion() {
    assertThatThrownBy(() -> Controllers.check(List.of("*", "-demonset")))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("daemonset");
  }
}
