package io.hollowmark.scenario.measure;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.informer.Reflector;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DisplacementsTest {
  private final Displacements displacements =
      new Displacements(() -> 0, pod -> !pod.getMetadata().getName().startsWith("theirs"));
  private final Reflector.Sink<Pod> watch = watch();

  @Test
  void successorOnANodeHasFoundRoomAndALaterRolloutFindsNone() {
    List.of("web-1", "web-2", "web-3", "web-4").forEach(name -> watch.put(pod(name, "a").build()));
    disrupt(pod("web-1", "a"), "PreemptionByScheduler");
    disrupt(pod("web-2", "a"), "PreemptionByScheduler");
    nominate("agent-1", "a");
    watch.put(pod("web-5", "b").build());
    watch.put(pod("web-6", "").build());
    watch.remove(pod("web-3", "a").build());
    watch.put(pod("web-7", "a").build());

    assertThat(sentences())
        .containsExactly(
            "job/ns/web: 2 of its 4 pods preempted by job/ns/agent during step s; 1 had not found room again when the run ended.");

    watch.put(pod("web-6", "c").build());
    assertThat(sentences()).singleElement().asString().endsWith("all found room again.");
  }

  @Test
  void othersWorkloadIsNamedOnlyIfTheRunPreemptedIt() {
    for (String node : List.of("a", "b")) {
      watch.put(pod("theirs" + node + "-1", node).build());
      disrupt(pod("theirs" + node + "-1", node), "PreemptionByScheduler");
    }
    nominate("agent-1", "b");

    assertThat(sentences())
        .singleElement()
        .asString()
        .startsWith("job/ns/theirsb: 1 pod preempted by job/ns/agent");
  }

  @ParameterizedTest
  @CsvSource({"DeletionByTaintManager, evicted", "DeletionByPodGC, node-removed"})
  void podsOfALostNodeAreDisplacedButNotItsDaemons(String cause, String reason) {
    Pod.Builder daemon = pod("agent-1", "a");
    daemon.getMetadataBuilder().getOwnerReferencesBuilder(0).setKind("DaemonSet");
    for (Pod.Builder pod : List.of(daemon, pod("web-1", "a"))) {
      watch.put(pod.build());
      disrupt(pod, cause);
    }

    assertThat(displacements.list(seconds -> "s"))
        .containsExactly(new Displaced("job/ns/web", 1, reason, 1, List.of(), "s", 1));
  }

  private List<String> sentences() {
    return displacements.list(seconds -> "s").stream().map(Displaced::sentence).toList();
  }

  private Reflector.Sink<Pod> watch() {
    PodTracker ledger = new PodTracker(new SimulatedLoop(), new StartupTimes(), new ObjectSizes());
    ledger.observe(displacements);
    return ledger.sink(Promise.promise());
  }

  private void disrupt(Pod.Builder pod, String reason) {
    pod.getStatusBuilder()
        .addConditionsBuilder()
        .setType("DisruptionTarget")
        .setStatus("True")
        .setReason(reason);
    watch.put(pod.build());
    pod.getMetadataBuilder().getDeletionTimestampBuilder().setSeconds(1);
    watch.put(pod.build());
    watch.remove(pod.build());
  }

  private void nominate(String name, String node) {
    Pod.Builder pod = pod(name, "");
    pod.getSpecBuilder().setPriority(9);
    pod.getStatusBuilder().setNominatedNodeName(node);
    watch.put(pod.build());
  }

  /** Its Job has the first part of its name. */
  private static Pod.Builder pod(String name, String node) {
    Pod.Builder pod = Pod.newBuilder().setMetadata(ObjectMetas.named("ns", name));
    pod.getMetadataBuilder()
        .setUid(name)
        .addOwnerReferencesBuilder()
        .setKind("Job")
        .setName(name.substring(0, name.indexOf('-')))
        .setController(true);
    pod.getSpecBuilder().setNodeName(node);
    return pod;
  }
}
