package io.hollowmark.scenario.steps;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.explain.NoEligibleNodes;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Interrupted;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.Promise;
import io.hollowmark.scenario.file.Pace;
import io.hollowmark.scenario.file.WaitSpec;
import io.hollowmark.scenario.measure.Tally;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One wait. Watches wake it, and the more it waits for, the longer it rests between looks. */
final class Wait {
  private static final Duration SHORTEST_REST = Duration.ofMillis(20);
  private static final Duration REST_PER_TARGET = Duration.ofNanos(20_000);
  private static final Duration CLOCK_CHECK = Duration.ofMillis(250);

  /**
   * @param remark what it left out or, if it failed, what went wrong
   */
  record Outcome(List<Target> pending, String remark) {}

  private final ApiClient client;
  private final Loop loop;
  private final Sight sight;

  private final WaitSpec spec;
  private final List<Target> targets;
  private final BiConsumer<Long, Long> progress;
  private final long[] best;
  private final long start;
  private final Promise<Outcome> outcome = Promise.promise();
  private List<Target> pending;
  private long lastProgress;

  /** When the work should end that was under way as the present lull grew too long. */
  private @Nullable Instant workEnd;

  private long mostDone;

  private boolean lookDue;

  Wait(
      ApiClient client,
      Sight sight,
      WaitSpec spec,
      List<Target> targets,
      BiConsumer<Long, Long> progress) {
    this.client = client;
    this.loop = client.loop();
    this.sight = sight;

    this.spec = spec;
    this.targets = targets;
    this.progress = progress;
    pending = targets;
    best = new long[targets.size()];
    Arrays.fill(best, Long.MIN_VALUE);
    start = loop.nanos();
    lastProgress = start;
  }

  Future<Outcome> start() {
    if (spec.poll() == null) {
      Cancellable watching = sight.listen(this::lookSoon);
      Cancellable clock = loop.every(CLOCK_CHECK, this::lookSoon);
      outcome
          .future()
          .onComplete(
              ended -> {
                watching.cancel();
                clock.cancel();
              });
      look();
    } else {
      poll(spec.poll());
    }
    return outcome.future();
  }

  void cancel() {
    outcome.tryFail(new Interrupted());
  }

  /** As test drivers do: one list for each workload that is not yet done, by its selector. */
  private void poll(Duration period) {
    Iterator<Pacer.Job> lists =
        pending.stream()
            .map(
                target ->
                    new Pacer.Job(
                        1, 0, () -> client.list(Kinds.POD, podsOf(target)).otherwiseEmpty()))
            .iterator();
    Pacer.run(loop, new Pace(0, 0), lists, outcome.future()::isComplete, listed -> {})
        .onComplete(
            round -> {
              look();
              if (!outcome.future().isComplete()) {
                loop.after(period, () -> poll(period));
              }
            });
  }

  private Query podsOf(Target target) {
    if (target.kind().equals(Kinds.POD)) {
      return Query.named(target.meta().getNamespace(), target.meta().getName());
    }
    JsonNode selector =
        sight.find(target).map(ToJson::message).orElse(Json.object()).at("/spec/selector");
    String labels =
        (target.kind().equals(Kinds.REPLICATION_CONTROLLER)
                ? selector
                : selector.path("matchLabels"))
            .properties().stream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .collect(joining(","));
    return Query.in(target.meta().getNamespace())
        .withLabels(labels.isEmpty() ? sight.own().labels() : labels);
  }

  private void lookSoon() {
    if (!lookDue) {
      lookDue = true;
      loop.after(
          SHORTEST_REST.plus(REST_PER_TARGET.multipliedBy(pending.size())),
          () -> {
            lookDue = false;
            look();
          });
    }
  }

  private void look() {
    if (outcome.future().isComplete()) {
      return;
    }
    long now = loop.nanos();
    List<Target> behind = new ArrayList<>();
    String failure = "";
    long reached = 0;
    long wanted = 0;
    Duration patience = Duration.ZERO;
    for (int i = 0; i < targets.size(); i++) {
      Standing standing = standing(targets.get(i));
      reached += standing.reached();
      wanted += standing.wanted();
      if (!standing.done()) {
        behind.add(targets.get(i));
        lastProgress = standing.progress() > best[i] ? now : lastProgress;
        best[i] = Math.max(best[i], standing.progress());
        failure =
            standing.failure().isEmpty()
                ? failure
                : targets.get(i).ref() + ": " + standing.failure();
        // A wait that cannot outlast the delay gains nothing by sitting it out.
        patience =
            standing.patience().compareTo(spec.timeout()) < 0
                ? Comparators.max(patience, standing.patience())
                : patience;
      }
    }
    pending = behind;
    lastProgress = targets.size() - behind.size() > mostDone ? now : lastProgress;
    mostDone = Math.max(mostDone, targets.size() - behind.size());
    boolean stalled = stalled(Duration.ofNanos(now - lastProgress).minus(patience));

    progress.accept(reached, wanted);
    judge(failure, Duration.ofNanos(now - start), stalled);
  }

  /**
   * Pods that are rightly busy count as progress until they should be done. Work that begins later
   * in the same lull does not, or pods that are replaced over and over would never be a stall.
   */
  private boolean stalled(Duration idle) {
    if (idle.compareTo(spec.stallAfter()) < 0) {
      workEnd = null;
      return false;
    }
    Instant end =
        sight.work().end(pending.stream().map(Target::ref).collect(toSet()), helpfulWork());
    workEnd = workEnd == null ? end : Comparators.min(workEnd, end);
    return !loop.now().isBefore(workEnd.plus(spec.stallAfter()));
  }

  private Set<PodWork.Activity> helpfulWork() {
    return switch (spec.goal()) {
      case READY -> EnumSet.allOf(PodWork.Activity.class);
      case RUNNING -> EnumSet.of(PodWork.Activity.STARTING, PodWork.Activity.STOPPING);
      case GONE -> EnumSet.of(PodWork.Activity.STOPPING);
      case UNSCHEDULABLE, NOT_READY -> Set.of();
    };
  }

  private void judge(String failure, Duration elapsed, boolean stalled) {
    if (pending.isEmpty()) {
      outcome.complete(new Outcome(pending, leftOut()));
      return;
    }
    String why =
        !failure.isEmpty()
            ? failure
            : elapsed.compareTo(spec.timeout()) >= 0
                ? "timed out after " + GoDuration.format(spec.timeout())
                : stalled ? "nothing progressed for " + GoDuration.format(spec.stallAfter()) : "";
    if (!why.isEmpty()) {
      outcome.complete(
          new Outcome(
              pending,
              why
                  + "; "
                  + pending.size()
                  + " of "
                  + targets.size()
                  + " not "
                  + spec.goal().word()
                  + ": "
                  + Humanize.some(Lists.transform(pending, this::describe))));
    }
  }

  private String describe(Target target) {
    Standing standing = standing(target);
    Tally pods = sight.pods().of(target.ref());
    String detail =
        spec.goal() == WaitSpec.Goal.GONE
            ? Humanize.count(pods.total(), "pod") + " left"
            : spec.goal() == WaitSpec.Goal.UNSCHEDULABLE
                ? pods.refusal()
                : standing.wanted() == 1 ? "" : standing.reached() + " of " + standing.wanted();
    return target.ref() + (detail.isEmpty() ? "" : " (" + detail + ")");
  }

  private Standing standing(Target target) {
    return Standing.of(
        target,
        sight.find(target).orElse(null),
        sight.pods().of(target.ref()),
        spec,
        sight.nodes());
  }

  /**
   * The nodes that a DaemonSet does not count, so that a pass at 2 of 2 on three nodes surprises
   * nobody.
   */
  private String leftOut() {
    return targets.stream()
        .flatMap(target -> sight.find(target).stream())
        .filter(DaemonSet.class::isInstance)
        .map(DaemonSet.class::cast)
        .flatMap(
            set ->
                NoEligibleNodes.leftOut(new DaemonPlacement(set).spec(), sight.nodes()).stream()
                    .map(
                        nodes ->
                            "Passed at "
                                + set.getStatus().getNumberAvailable()
                                + " of "
                                + set.getStatus().getDesiredNumberScheduled()
                                + "; "
                                + nodes))
        .distinct()
        .collect(joining(" "));
  }
}
