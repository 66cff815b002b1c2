package io.hollowmark.scenario.steps;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.explain.NoEligibleNodes;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.DaemonPlacement;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Interrupted;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scenario.file.Pace;
import io.hollowmark.scenario.file.WaitSpec;
import io.hollowmark.scenario.measure.PodCounts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Waits until the objects of a step reach a goal. It checks them when a watch reports a change, and
 * leaves longer between checks the more objects are pending.
 */
final class Wait {
  private static final Duration SHORTEST_REST = Duration.ofMillis(20);
  private static final Duration REST_PER_TARGET = Duration.ofNanos(20_000);
  private static final Duration RECHECK_PER_TARGET = Duration.ofMillis(1);
  private static final Duration CLOCK_CHECK = Duration.ofMillis(250);

  /**
   * @param remark what it left out or, if it failed, what went wrong
   * @param stalled whether it failed for another reason than slowness
   */
  record Outcome(boolean passed, List<Target> pending, String remark, boolean stalled) {}

  private final ApiClient client;
  private final Loop loop;
  private final RunInformers informers;

  private final WaitSpec spec;
  private final List<Target> targets;
  private final BiConsumer<Long, Long> progress;
  private final Consumer<List<Target>> stillPending;
  private final long[] best;
  private final @Nullable WaitStatus[] lastSeen;
  private long lastFullLook;
  private final long start;
  private final long earlierChanges;
  private final Promise<Outcome> outcome = Promise.promise();
  private List<Target> pending;
  private long lastProgress;

  /** When the work should end that was under way as the present lull grew too long. */
  private @Nullable Instant workEnd;

  private long mostDone;

  private boolean lookDue;

  Wait(
      ApiClient client,
      RunInformers informers,
      WaitSpec spec,
      List<Target> targets,
      BiConsumer<Long, Long> progress,
      Consumer<List<Target>> stillPending) {
    this.stillPending = stillPending;
    this.client = client;
    this.loop = client.loop();
    this.informers = informers;

    this.spec = spec;
    this.targets = targets;
    this.progress = progress;
    pending = targets;
    best = new long[targets.size()];
    lastSeen = new WaitStatus[targets.size()];
    Arrays.fill(best, Long.MIN_VALUE);
    start = loop.nanos();
    earlierChanges = informers.unseen().count();
    lastProgress = start;
  }

  Future<Outcome> start() {
    if (spec.poll() == null) {
      Cancellable watching = informers.listen(this::lookSoon);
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
        informers.find(target).map(ToJson::message).orElse(Json.object()).at("/spec/selector");
    String labels =
        (target.kind().equals(Kinds.REPLICATION_CONTROLLER)
                ? selector
                : selector.path("matchLabels"))
            .properties().stream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .collect(joining(","));
    return Query.in(target.meta().getNamespace())
        .withLabels(labels.isEmpty() ? informers.own().labels() : labels);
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
    refresh(now);
    for (int i = 0; i < targets.size(); i++) {
      WaitStatus status = requireNonNull(lastSeen[i]);
      reached += status.reached();
      wanted += status.wanted();
      if (!status.done()) {
        behind.add(targets.get(i));
        lastProgress = status.progress() > best[i] ? now : lastProgress;
        best[i] = Math.max(best[i], status.progress());
        failure =
            status.failure().isEmpty() ? failure : targets.get(i).ref() + ": " + status.failure();
        // A wait that cannot outlast the delay gains nothing by sitting it out.
        patience =
            status.patience().compareTo(spec.timeout()) < 0
                ? Comparators.max(patience, status.patience())
                : patience;
      }
    }
    pending = behind;
    lastProgress = targets.size() - behind.size() > mostDone ? now : lastProgress;
    mostDone = Math.max(mostDone, targets.size() - behind.size());
    boolean stalled = stalled(Duration.ofNanos(now - lastProgress).minus(patience));

    progress.accept(reached, wanted);
    if (!behind.isEmpty()) {
      stillPending.accept(behind);
    }
    judge(
        failure,
        Duration.ofNanos(now - start),
        stalled,
        Duration.ofNanos(now - lastProgress).minus(patience));
  }

  /**
   * Of many objects, those that have reached the goal are checked again only now and then, and
   * before the wait ends.
   */
  private void refresh(long now) {
    boolean allDone = true;
    for (int i = 0; i < targets.size(); i++) {
      WaitStatus seen = lastSeen[i];
      if (seen == null || !seen.done()) {
        seen = status(targets.get(i));
        lastSeen[i] = seen;
        allDone &= seen.done();
      }
    }
    if (allDone || now - lastFullLook >= RECHECK_PER_TARGET.toNanos() * targets.size()) {
      lastFullLook = now;
      for (int i = 0; i < targets.size(); i++) {
        if (requireNonNull(lastSeen[i]).done()) {
          lastSeen[i] = status(targets.get(i));
        }
      }
    }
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
    Instant end = busyUntil();
    workEnd = workEnd == null ? end : Comparators.min(workEnd, end);
    return !loop.now().isBefore(workEnd.plus(spec.stallAfter()));
  }

  private Set<BusyPods.Activity> helpfulWork() {
    return switch (spec.goal()) {
      case READY -> EnumSet.allOf(BusyPods.Activity.class);
      case RUNNING -> EnumSet.of(BusyPods.Activity.STARTING, BusyPods.Activity.STOPPING);
      case GONE -> EnumSet.of(BusyPods.Activity.STOPPING);
      case UNSCHEDULABLE, NOT_READY -> Set.of();
    };
  }

  private void judge(String failure, Duration elapsed, boolean stalled, Duration idle) {
    Optional<Ref> unseen =
        pending.isEmpty() || stalled || !failure.isEmpty()
            ? informers.unseen().oldest(earlierChanges)
            : Optional.empty();
    if (unseen.isPresent()) {
      lastProgress = loop.nanos();
      if (elapsed.compareTo(spec.timeout()) >= 0) {
        outcome.complete(
            new Outcome(
                false,
                targets,
                "timed out after %s; the watch has not yet shown the change to %s"
                    .formatted(GoDuration.format(spec.timeout()), unseen.get()),
                false));
      }
      return;
    }
    if (pending.isEmpty()) {
      outcome.complete(new Outcome(true, pending, leftOut(), false));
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
              false,
              pending,
              why
                  + "; "
                  + pending.size()
                  + " of "
                  + targets.size()
                  + " not "
                  + spec.goal().word()
                  + ": "
                  + Humanize.some(Lists.transform(pending, this::describe)),
              stalled || !failure.isEmpty() || stuck(idle, elapsed)));
    }
  }

  /**
   * Of a wait that has timed out before it could give up: nothing has moved for half of it, and no
   * pod is busy.
   */
  private boolean stuck(Duration idle, Duration elapsed) {
    return idle.compareTo(elapsed.dividedBy(2)) >= 0 && !busyUntil().isAfter(loop.now());
  }

  private Instant busyUntil() {
    return informers
        .work()
        .end(pending.stream().map(Target::ref).collect(toImmutableSet()), helpfulWork());
  }

  private String describe(Target target) {
    WaitStatus status = status(target);
    PodCounts pods = informers.pods().of(target.ref());
    String detail =
        spec.goal() == WaitSpec.Goal.GONE
            ? Humanize.count(pods.total(), "pod") + " left"
            : spec.goal() == WaitSpec.Goal.UNSCHEDULABLE
                ? pods.refusal()
                : status.wanted() == 1 ? "" : status.reached() + " of " + status.wanted();
    return target.ref() + (detail.isEmpty() ? "" : " (" + detail + ")");
  }

  private WaitStatus status(Target target) {
    return WaitStatus.of(
        target,
        informers.find(target).orElse(null),
        replaced(target) ? new PodCounts() : informers.pods().of(target.ref()),
        spec,
        informers.nodes(),
        informers.nodePatience());
  }

  /** A StatefulSet gives a deleted pod's name to the next one at once. */
  private boolean replaced(Target target) {
    return spec.goal() == WaitSpec.Goal.GONE
        && target.kind().equals(Kinds.POD)
        && !target.meta().getUid().isEmpty()
        && informers
            .shown(Kinds.POD, target.ref())
            .noneMatch(pod -> pod.getUid().equals(target.meta().getUid()));
  }

  /**
   * The nodes that a DaemonSet does not count, so that a pass at 2 of 2 on three nodes surprises
   * nobody.
   */
  private String leftOut() {
    return targets.stream()
        .flatMap(target -> informers.find(target).stream())
        .filter(DaemonSet.class::isInstance)
        .map(DaemonSet.class::cast)
        .flatMap(
            set ->
                NoEligibleNodes.leftOut(new DaemonPlacement(set).spec(), informers.nodes()).stream()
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
