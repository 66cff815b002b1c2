package io.hollowmark.scheduler;

import static io.hollowmark.scheduler.NodeDraft.node;
import static io.hollowmark.scheduler.PodDraft.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiException;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueueTest {
  private final Rig rig = new Rig();

  @Test
  void podsGoByPriorityAndThenByArrival() {
    rig.put(node("a")).put(pod("z"), pod("urgent").priority(5), pod("a"));
    assertThat(rig.bound.keySet()).containsExactly("urgent", "z", "a");
  }

  @Test
  void podIsTriedAgainOnlyWhenAChangeCouldHelp() {
    rig.put(node("a"))
        .put(pod("small").cpu(1).on("a"), pod("large").cpu(3).on("a"), pod("waiting").cpu(2));
    rig.put(node("a").label("colour", "red"), node("tiny").cpu(1))
        .delete("small")
        .loop
        .advance(Duration.ofMinutes(1));
    assertThat(rig.failedAttempts).containsExactly("waiting");

    assertThat(rig.delete("large").bound).containsEntry("waiting", "a");
  }

  @Test
  void parkedPodIsTriedAnywayAfterFiveMinutes() {
    rig.put(node("a")).put(pod("huge").cpu(5)).loop.advance(Duration.ofMinutes(6));
    assertThat(rig.failedAttempts).containsExactly("huge", "huge");
  }

  @Test
  void newTolerationHelpsItsPod() {
    rig.put(node("a").tainted()).put(pod("p"));
    assertThat(rig.bound).isEmpty();
    assertThat(rig.put(pod("p").spec("{tolerations: [{operator: Exists}]}")).bound)
        .containsKey("p");
  }

  @Test
  void gatedPodWaitsInSilence() {
    rig.put(node("a")).put(pod("p").spec("{schedulingGates: [{name: quota}]}"));
    assertThat(rig.bound).isEmpty();
    assertThat(rig.failures).isEmpty();
    assertThat(rig.put(pod("p")).bound).containsKey("p");
  }

  @Test
  void bindingsRunSideBySideAndAFailedOneGivesItsRoomBack() {
    Map<String, Promise<Void>> answers = new HashMap<>();
    rig.bindings = pod -> answers.computeIfAbsent(pod, unused -> Promise.promise()).future();
    rig.put(node("a")).put(pod("one").cpu(2), pod("two").cpu(2), pod("three").cpu(2));
    assertThat(answers).containsOnlyKeys("one", "two");

    answers.get("one").fail(new ApiException(403, "Forbidden", "denied by policy"));
    assertThat(rig.settle().bound).containsOnlyKeys("two", "three");
    assertThat(rig.message("one"))
        .isEqualTo("running Bind plugin \"DefaultBinder\": denied by policy");
  }

  @Test
  void listThatDoesNotShowABindingYetFreesNoRoom() {
    rig.put(node("a")).put(pod("one").cpu(4));
    rig.schedulingLoop.replacePods(List.of(pod("one").cpu(4).build(), pod("two").cpu(4).build()));
    rig.loop.advance(Duration.ofHours(1));
    assertThat(rig.bound).containsOnlyKeys("one");
  }

  @Test
  void finishedPodFreesItsRoomAndATerminatingOneDoesNot() {
    rig.put(node("a"))
        .put(
            pod("old")
                .cpu(4)
                .on("a")
                .with("{metadata: {deletionTimestamp: '2025-01-01T00:00:00Z'}}"),
            pod("new").cpu(4));
    assertThat(rig.bound).isEmpty();
    assertThat(rig.put(pod("old").cpu(4).on("a").with("{status: {phase: Succeeded}}")).bound)
        .containsKey("new");
  }

  @Test
  void roomMadeByPreemptionIsKeptForThePreemptor() {
    rig.put(node("a"))
        .put(pod("victim").cpu(4).on("a"), pod("filler").cpu(1), pod("urgent").cpu(4).priority(9));
    assertThat(rig.evicted).containsExactly("victim");
    assertThat(rig.failures.get("urgent").nominatedNode()).isEqualTo("a");

    assertThat(rig.delete("victim").bound).containsOnlyKeys("urgent");
  }

  @Test
  void nominationIsKeptAcrossARestart() {
    rig.put(node("a"))
        .put(
            pod("leaving").cpu(2).on("a").priority(9),
            pod("urgent")
                .cpu(4)
                .priority(9)
                .spec("{preemptionPolicy: Never}")
                .with("{status: {nominatedNodeName: a}}"),
            pod("filler").cpu(1));
    assertThat(rig.bound).isEmpty();
    assertThat(rig.delete("urgent").bound).containsOnlyKeys("filler");
  }

  @Test
  void failedEvictionIsTriedAgain() {
    Iterator<Future<Void>> answers =
        List.<Future<Void>>of(Future.failedFuture("unavailable"), Future.succeededFuture())
            .iterator();
    rig.evictions = pod -> answers.next();
    rig.put(node("a"))
        .put(pod("victim").cpu(4).on("a"), pod("urgent").cpu(4).priority(9))
        .loop
        .advance(Duration.ofSeconds(2));
    assertThat(rig.evicted).containsExactly("victim");
  }

  @Test
  void refusedEvictionIsRepeatedAtMostOnceASecond() {
    List<String> tries = new ArrayList<>();
    rig.evictions =
        pod -> {
          tries.add(pod);
          return Future.failedFuture(new ApiException(403, "Forbidden", "denied by policy"));
        };
    rig.put(node("a"))
        .put(pod("victim").cpu(4).on("a"), pod("urgent").cpu(4).priority(9))
        .loop
        .advance(Duration.ofMinutes(1));
    assertThat(tries).hasSizeBetween(2, 61);
  }

  @Test
  void tiesFollowTheSeed() {
    assertThat(placements(7)).isEqualTo(placements(7)).isNotEqualTo(placements(8));
  }

  private static Map<String, String> placements(long seed) {
    return new Rig(SchedulerSettings.DEFAULT, seed, kind -> true)
        .put(IntStream.range(0, 20).mapToObj(i -> node("n" + i)).toArray(NodeDraft[]::new))
        .put(IntStream.range(0, 10).mapToObj(i -> pod("p" + i)).toArray(PodDraft[]::new))
        .bound;
  }
}
