package io.hollowmark.scenario.steps;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.node.Fleet;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Interrupted;
import io.hollowmark.scenario.file.Action;
import io.hollowmark.scenario.file.Pace;
import io.hollowmark.scenario.file.Selection;
import io.hollowmark.scenario.file.Step;
import io.hollowmark.scenario.file.WaitSpec;
import io.hollowmark.scenario.measure.Limit;
import io.hollowmark.scenario.measure.Measurements;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs steps, and keeps how each went. The first failure ends the run, once the steps beside it
 * have ended.
 */
public final class StepRunner {
  /** Workloads that a wait gave up on, and how long it had seen no progress at most. */
  public record Stall(Set<Ref> workloads, Duration stallAfter) {}

  private final StepClients clients;
  private final ApiClient client;
  private final RunInformers informers;
  private final Measurements measurements;
  private final ProgressListener progress;
  private final Inventory inventory;
  private final Applier applier;
  private final ObjectUpdater updater;
  private final @Nullable Fleet fleet;
  private final @Nullable NodeChanges nodes;
  private final Map<String, StepResult> results = new LinkedHashMap<>();
  private final Set<Wait> waits = new LinkedHashSet<>();
  private final List<Stall> stalls = new ArrayList<>();
  private final Map<String, String> remarks = new LinkedHashMap<>();
  private final Map<String, Step> begunSteps = new LinkedHashMap<>();
  private final LimitTimes limits;
  private final Bottleneck bottleneck;
  private boolean stopped;

  /** The fleet is null if the nodes are not this process's. */
  public StepRunner(
      StepClients clients,
      RunInformers informers,
      Measurements measurements,
      RunLabels runLabels,
      @Nullable Fleet fleet,
      long seed,
      ProgressListener progress) {
    this.clients = clients;
    client = clients.front();
    this.informers = informers;
    this.measurements = measurements;
    this.progress = progress;
    limits = new LimitTimes(client.loop(), measurements::limitedBy);
    bottleneck = new Bottleneck(informers, measurements.rateLimits());
    inventory = new Inventory(informers);
    Namespaces namespaces =
        new Namespaces(client, inventory, informers.unseen(), runLabels.runId());
    updater = new ObjectUpdater(clients, informers, inventory, namespaces);
    this.fleet = fleet;
    applier = new Applier(clients, informers, inventory, namespaces, runLabels, updater);
    nodes = fleet == null ? null : new NodeChanges(client.loop(), fleet, informers.unseen(), seed);
  }

  /** Fails with {@link StepFailed}, whose message names the step. */
  public Future<Void> run(List<Step> steps) {
    return inOrder(steps).compose(done -> caughtUp());
  }

  /** Starts no more writes, and ends the waits. */
  public void stop() {
    stopped = true;
    results.replaceAll(
        (name, result) -> result.verdict().isEmpty() ? ended(result, "interrupted", "") : result);
    List.copyOf(waits).forEach(Wait::cancel);
  }

  /** For the steps that have begun. */
  public Map<String, StepResult> results() {
    return ImmutableMap.copyOf(results);
  }

  public List<Stall> stalls() {
    return List.copyOf(stalls);
  }

  public Future<Void> cleanUp() {
    return new RunCleanup(client, informers, inventory, updater).run();
  }

  private Future<List<Target>> inOrder(List<Step> steps) {
    List<Target> touched = new ArrayList<>();
    Future<?> chain = succeededFuture();
    for (Step step : steps) {
      chain =
          chain
              .compose(previous -> client.loop().sleep(Duration.ZERO))
              .compose(turn -> run(step))
              .onSuccess(touched::addAll);
    }
    return chain.map(touched);
  }

  private Future<List<Target>> run(Step step) {
    if (stopped) {
      return failedFuture(new Interrupted());
    }
    StepResult begun = new StepResult(step.name(), "", measurements.seconds());
    results.put(step.name(), begun);
    begunSteps.put(step.name(), step);
    return succeededFuture()
        .compose(
            start ->
                step.action() == null
                    ? succeededFuture(List.<Target>of())
                    : act(step.name(), step.action()))
        .compose(
            touched ->
                step.waiting() == null
                    ? succeededFuture(touched)
                    : await(step.name(), step.waiting(), touched).map(touched))
        .transform(
            result ->
                stopped
                    ? failedFuture(new Interrupted())
                    : result.succeeded()
                        ? succeededFuture(passed(step, begun, result.result()))
                        : failedFuture(failed(step, begun, result.cause())));
  }

  private List<Target> passed(Step step, StepResult begun, List<Target> touched) {
    StepResult result = ended(begun, "passed", remarks.getOrDefault(step.name(), ""));
    results.put(step.name(), result);
    if (step.named()) {
      progress.say(step.name() + ": passed in " + Humanize.seconds(result.seconds()));
    }
    return touched;
  }

  private Throwable failed(Step step, StepResult begun, Throwable cause) {
    boolean expected =
        cause instanceof StepFailed
            || cause instanceof BadInput
            || cause instanceof ApiException
            || cause instanceof IOException;
    if (!expected) {
      return cause;
    }
    results.put(step.name(), ended(begun, "failed", String.valueOf(cause.getMessage())));
    return new StepFailed(
        "step "
            + step.name()
            + (step.action() instanceof Action.Group
                    && cause.getMessage() != null
                    && cause.getMessage().startsWith("step ")
                ? ""
                : " (" + step.location() + ")")
            + ": "
            + cause.getMessage());
  }

  private StepResult ended(StepResult begun, String verdict, String message) {
    limits.set(begun.name(), Limit.NONE);
    Limit limit =
        limits.longest(requireNonNull(begunSteps.get(begun.name())).andNested().map(Step::name));
    return new StepResult(
        begun.name(),
        verdict,
        begun.startSeconds(),
        Math.round((measurements.seconds() - begun.startSeconds()) * 1000) / 1e3,
        message,
        limit.name(),
        limit.description());
  }

  /** Returns the objects that it touched. */
  private Future<List<Target>> act(String step, Action action) {
    if (!(action instanceof Action.Group)) {
      limits.set(
          step,
          action instanceof Action.Pause
              ? Limit.PACE
              : action instanceof Action.ChangeNodes ? Limit.NODES : Limit.REQUESTS);
    }
    if (action instanceof Action.Apply apply) {
      List<Target> written = new ArrayList<>();
      return paced(
              step,
              apply.pace(),
              applier.jobs(
                  apply, step, written, (goal, targets) -> awaitForHook(step, goal, targets)),
              apply.copies().count())
          .map(written);
    }
    if (action instanceof Action.Patch patch) {
      return change(
          step,
          patch.targets(),
          patch.pace(),
          target -> updater.patch(target, patch.type(), patch.body()));
    }
    if (action instanceof Action.Scale scale) {
      return change(
          step, scale.targets(), scale.pace(), target -> updater.scale(target, scale.replicas()));
    }
    if (action instanceof Action.Roll roll) {
      return change(step, roll.targets(), roll.pace(), updater::roll);
    }
    if (action instanceof Action.Delete delete) {
      return change(step, delete.targets(), delete.pace(), updater::delete);
    }
    if (action instanceof Action.SetFaults set) {
      clients.faults().accept(set.faults());
      return succeededFuture(List.of());
    }
    if (action instanceof Action.SetUsage usage) {
      if (fleet == null) {
        throw new StepFailed(
            "usage needs nodes that this run started; annotate the pods or their workload instead");
      }
      return fleet
          .setUsage(usage.rule())
          .onSuccess(pods -> remarks.put(step, pods == 0 ? "no pod matches yet" : ""))
          .map(List.of());
    }
    if (action instanceof Action.Pause pause) {
      return client.loop().sleep(pause.length()).map(List.of());
    }
    if (action instanceof Action.ChangeNodes change) {
      return requireNonNull(nodes).apply(change);
    }
    if (action instanceof Action.AssertMetric metric) {
      return caughtUp()
          .compose(current -> new Assertions(informers, inventory, measurements).metric(metric))
          .map(List.of());
    }
    if (action instanceof Action.AssertObjects objects) {
      return new Assertions(informers, inventory, measurements).objects(objects).map(List.of());
    }
    Action.Group group = (Action.Group) action;
    if (!group.parallel()) {
      return inOrder(group.steps());
    }
    List<Future<List<Target>>> branches = group.steps().stream().map(this::run).toList();
    return Future.join(branches)
        .map(done -> branches.stream().flatMap(branch -> branch.result().stream()).toList())
        .recover(
            first -> failedFuture(first instanceof StepFailed ? everyFailure(branches) : first));
  }

  private static StepFailed everyFailure(List<Future<List<Target>>> branches) {
    return new StepFailed(
        branches.stream()
            .filter(Future::failed)
            .map(branch -> branch.cause().getMessage())
            .collect(joining("\n")));
  }

  private Future<List<Target>> change(
      String step, Selection selection, Pace pace, Function<Target, Pacer.Job> job) {
    return inventory
        .select(selection, false)
        .compose(
            targets ->
                paced(
                        step,
                        pace,
                        Iterators.transform(targets.iterator(), job::apply),
                        targets.size())
                    .map(targets));
  }

  private Future<Void> paced(String step, Pace pace, Iterator<Pacer.Job> jobs, int total) {
    if (!pace.equals(new Pace(0, 0))) {
      limits.set(step, Limit.PACE);
    }
    return Pacer.run(
        client.loop(), pace, jobs, () -> stopped, done -> progress.advance(step, done, total));
  }

  /** Figures come from the watches too, so they are read only once those show the run's changes. */
  private Future<Void> caughtUp() {
    return start(
            new Wait(
                client, informers, WaitSpec.USUAL, List.of(), (done, total) -> {}, pending -> {}))
        .compose(
            outcome ->
                outcome.passed()
                    ? succeededFuture()
                    : failedFuture(new StepFailed(outcome.remark())));
  }

  private Future<Wait.Outcome> start(Wait wait) {
    if (stopped) {
      return failedFuture(new Interrupted());
    }
    waits.add(wait);
    return wait.start().onComplete(ended -> waits.remove(wait));
  }

  /** With the step's own patience, if it states any. */
  private Future<Void> awaitForHook(String step, WaitSpec.Goal goal, List<Target> targets) {
    WaitSpec own =
        requireNonNullElse(requireNonNull(begunSteps.get(step)).waiting(), WaitSpec.USUAL);
    return await(
        step, new WaitSpec(goal, null, "", own.timeout(), own.stallAfter(), null), targets);
  }

  private Future<Void> await(String step, WaitSpec spec, List<Target> touched) {
    return (spec.targets() == null
            ? succeededFuture(touched.stream().distinct().toList())
            : inventory.select(spec.targets(), spec.goal() == WaitSpec.Goal.GONE))
        .compose(
            targets ->
                Future.all(
                        targets.stream()
                            .map(Target::kind)
                            .distinct()
                            .map(informers::follow)
                            .toList())
                    .compose(followed -> informers.unseen().prepare(spec.goal(), targets))
                    .map(targets))
        .compose(
            targets ->
                start(
                    new Wait(
                        client,
                        informers,
                        spec,
                        targets,
                        (done, total) -> progress.advance(step, done, total),
                        pending -> limits.set(step, bottleneck.of(pending, spec.goal())))))
        .map(
            outcome -> {
              if (outcome.stalled()) {
                limits.set(step, Limit.STALL);
              }
              if (!outcome.passed()) {
                stalls.add(
                    new Stall(
                        outcome.pending().stream()
                            .map(target -> informers.pods().ownerOf(target.ref()))
                            .collect(toImmutableSet()),
                        spec.stallAfter()));
                throw new StepFailed(outcome.remark());
              }
              remarks.put(step, outcome.remark());
              return null;
            });
  }
}
