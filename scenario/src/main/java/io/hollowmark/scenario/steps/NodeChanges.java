package io.hollowmark.scenario.steps;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.node.Fleet;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scenario.file.Action;
import io.hollowmark.scenario.file.Action.ChangeNodes.Change;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * Carries out {@code nodes} steps. Where a step gives a number, the nodes are drawn from the seed.
 */
final class NodeChanges {
  private final Loop loop;
  private final Fleet fleet;
  private final UnseenChanges unseen;
  private final RandomGenerator random;
  private final Set<String> stopped = new LinkedHashSet<>();

  NodeChanges(Loop loop, Fleet fleet, UnseenChanges unseen, long seed) {
    this.loop = loop;
    this.fleet = fleet;
    this.unseen = unseen;
    this.random = RandomStreams.of(seed, "node changes");
  }

  Future<List<Target>> apply(Action.ChangeNodes action) {
    List<String> names = action.change() == Change.ADD ? List.of() : choose(action);
    if (action.change() == Change.STOP) {
      stopped.addAll(names);
    } else {
      names.forEach(stopped::remove);
    }
    Future<List<String>> changed =
        switch (action.change()) {
          case ADD -> fleet.add(action.pool(), action.amount().getIntVal());
          case REMOVE -> fleet.remove(names).map(names);
          case STOP -> fleet.stop(names).map(names);
          case RESUME -> fleet.resume(names).map(names);
          case RESTART -> fleet.restart(names).map(names);
        };
    Promise<List<String>> onOurLoop = Promise.promise();
    changed.onComplete(result -> loop.execute(() -> onOurLoop.handle(result)));
    return onOurLoop
        .future()
        .map(
            touched ->
                touched.stream()
                    .map(name -> new Target(Kinds.NODE, ObjectMetas.named("", name), ""))
                    .toList())
        .onSuccess(
            nodes -> {
              if (action.change() == Change.REMOVE) {
                nodes.forEach(node -> unseen.deleted(Kinds.NODE, node.meta()));
              } else if (action.change() != Change.STOP) {
                unseen.nodesStarted();
              }
            });
  }

  private List<String> choose(Action.ChangeNodes action) {
    List<String> apt = new ArrayList<>(fleet.names(action.pool()));
    apt.removeIf(
        name ->
            action.change() != Change.REMOVE
                && stopped.contains(name) != (action.change() == Change.RESUME));
    String sort =
        action.change() == Change.REMOVE
            ? "node"
            : action.change() == Change.RESUME ? "stopped node" : "running node";
    action.names().stream()
        .filter(Predicate.not(ImmutableSet.copyOf(apt)::contains))
        .findFirst()
        .ifPresent(
            name -> {
              throw new StepFailed("the pool " + action.pool() + " has no " + sort + " " + name);
            });
    int count = IntOrPercent.resolve(action.amount(), apt.size(), RoundingMode.UP);
    if (count > apt.size()) {
      throw new StepFailed(
          "the pool " + action.pool() + " has only " + Humanize.count(apt.size(), sort));
    }
    for (int i = apt.size() - 1; i > 0; i--) {
      Collections.swap(apt, i, random.nextInt(i + 1));
    }
    return action.names().isEmpty() ? List.copyOf(apt.subList(0, count)) : action.names();
  }
}
