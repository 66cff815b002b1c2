package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNull;

import io.hollowmark.client.Query;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scenario.file.Selection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Everything that the run has made, in order. Steps choose from it, and so never touch anything
 * else.
 */
final class Inventory {
  private final RunInformers informers;
  private final Map<Ref, Target> made = new LinkedHashMap<>();
  private final Set<Target> deleted = new LinkedHashSet<>();

  Inventory(RunInformers informers) {
    this.informers = informers;
  }

  /** Comes before the request, so that an object whose answer is lost is still cleaned up. */
  Target expect(Kind<?> kind, ObjectMeta meta, String step) {
    Target target =
        made.compute(
            Ref.of(kind, meta),
            (ref, known) ->
                known == null || deleted.contains(known) ? new Target(kind, meta, step) : known);
    return requireNonNull(target);
  }

  /** The object turned out not to be the run's. */
  void disown(Target target) {
    made.remove(target.ref());
  }

  void deleted(Target target) {
    deleted.add(target);
  }

  /** Whether the run made it, and has not deleted it. */
  boolean holds(Ref ref) {
    return made.containsKey(ref) && !deleted.contains(made.get(ref));
  }

  Optional<Target> find(Ref ref) {
    return Optional.ofNullable(made.get(ref)).filter(target -> !deleted.contains(target));
  }

  List<Target> present() {
    return made.values().stream().filter(target -> !deleted.contains(target)).toList();
  }

  Optional<Kind<?>> kindNamed(String name) {
    return Stream.concat(made.values().stream().map(Target::kind), Kinds.stored().stream())
        .filter(kind -> kind.name().equals(name))
        .findFirst();
  }

  /**
   * Pods and nodes, which controllers and the fleet make, are asked of the server. A selection that
   * is empty fails.
   */
  Future<List<Target>> select(Selection selection, boolean deletedToo) {
    Optional<Kind<?>> listed =
        Stream.<Kind<?>>of(Kinds.POD, Kinds.NODE)
            .filter(kind -> kind.name().equals(selection.kind()) && selection.step().isEmpty())
            .findFirst();
    Future<List<Target>> candidates =
        listed
            .map(
                kind ->
                    informers
                        .list(
                            kind,
                            new Query(selection.namespace().exact(), informers.own().labels(), ""))
                        .map(
                            objects ->
                                objects.stream()
                                    .filter(
                                        object ->
                                            deletedToo
                                                || !ObjectMetas.of(object).hasDeletionTimestamp())
                                    .filter(
                                        object ->
                                            selection.matches(kind.name(), ObjectMetas.of(object)))
                                    .limit(selection.limit())
                                    .map(object -> found(kind, ObjectMetas.of(object)))
                                    .toList()))
            .orElseGet(() -> succeededFuture(deletedToo ? List.copyOf(made.values()) : present()));
    return candidates.map(
        all -> {
          List<Target> chosen =
              all.stream()
                  .filter(
                      target ->
                          selection.matches(target.kind().name(), target.meta())
                              && (selection.step().isEmpty()
                                  || selection.step().equals(target.step())))
                  .limit(selection.limit())
                  .toList();
          if (chosen.isEmpty() && !(deletedToo && listed.isPresent())) {
            throw new StepFailed("it selects nothing that this run has made");
          }
          return chosen;
        });
  }

  private Target found(Kind<?> kind, ObjectMeta listed) {
    informers.unseen().exists(kind, listed);
    return new Target(kind, listed, "");
  }
}
