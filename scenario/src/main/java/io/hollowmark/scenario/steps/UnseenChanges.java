package io.hollowmark.scenario.steps;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.protobuf.Message;
import io.hollowmark.client.Query;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.scenario.file.Pace;
import io.hollowmark.scenario.file.WaitSpec;
import io.hollowmark.scenario.measure.PodCounts;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The changes that the run knows of, and that its watches have not shown yet. A watch can lag
 * behind the answer to a write. Until it catches up, a new object looks gone and a deleted pod
 * looks Ready, so a wait gives no verdict. Confined to its loop.
 */
final class UnseenChanges {
  private static final Duration BETWEEN_LISTS = Duration.ofSeconds(5);

  private static final class Change {
    final long number;
    final Kind<?> kind;
    final Ref ref;

    /** Empty if any object of that name will do. */
    final String uid;

    final long version;
    final boolean deletion;

    /**
     * Whether the object's absence from the watch means that it is gone, and not that it is new.
     */
    boolean goneIfAbsent;

    Change(long number, Kind<?> kind, ObjectMeta object, boolean deletion) {
      this.number = number;
      this.kind = kind;
      this.deletion = deletion;
      ref = Ref.of(kind, object);
      uid = object.getUid();
      version = ObjectMetas.version(object);
    }

    boolean isOf(String otherUid) {
      return uid.isEmpty() || uid.equals(otherUid);
    }
  }

  private final Loop loop;
  private final RunInformers informers;

  /** Oldest first. */
  private final ListMultimap<Ref, Change> changes = LinkedListMultimap.create();

  private long count;
  private boolean listing;

  /** Null if nodes have been started since their last list. */
  private @Nullable Future<Void> nodesListed = succeededFuture();

  UnseenChanges(Loop loop, RunInformers informers) {
    this.loop = loop;
    this.informers = informers;
  }

  /** The server has answered a write or a list with this object. */
  void exists(Kind<?> kind, ObjectMeta object) {
    if (informers.follows(kind)) {
      add(new Change(count++, kind, object, false));
    }
  }

  /** The server has agreed to delete this object. */
  void deleted(Kind<?> kind, ObjectMeta object) {
    Change deletion = new Change(count++, kind, object, true);
    deletion.goneIfAbsent =
        changes.get(deletion.ref).stream()
            .allMatch(earlier -> earlier.goneIfAbsent || !deletion.isOf(earlier.uid));
    add(deletion);
  }

  /** Kubelets have written their Nodes, and the run has not seen the answers. */
  void nodesStarted() {
    nodesListed = null;
  }

  /** Lists what others may just have written because of the run, if this wait depends on it. */
  Future<Void> prepare(WaitSpec.Goal goal, List<Target> targets) {
    if (goal == WaitSpec.Goal.GONE) {
      Iterator<Pacer.Job> lists =
          targets.stream()
              .filter(this::mayHaveUnseenPods)
              .map(workload -> workload.meta().getNamespace())
              .distinct()
              .map(namespace -> new Pacer.Job(1, 0, () -> list(Kinds.POD, Query.in(namespace))))
              .iterator();
      return Pacer.run(loop, new Pace(0, 0), lists, () -> false, done -> {});
    }
    if (targets.stream().noneMatch(target -> target.kind().equals(Kinds.DAEMON_SET))) {
      return succeededFuture();
    }
    if (nodesListed == null) {
      nodesListed = list(Kinds.NODE, Query.ALL);
    }
    return nodesListed;
  }

  /** A watch has reported a change to this object. */
  void reported(Kind<?> kind, ObjectMeta object) {
    if (!changes.isEmpty()) {
      changes.get(Ref.of(kind, object)).removeIf(this::shown);
    }
  }

  /** How many changes there have been. */
  long count() {
    return count;
  }

  /** The object of the oldest change that is still not shown, among the first so many. */
  Optional<Ref> oldest(long first) {
    for (Iterator<Change> all = changes.values().iterator(); all.hasNext(); all.remove()) {
      Change change = all.next();
      if (change.number >= first) {
        break;
      }
      if (!shown(change)) {
        if (!change.goneIfAbsent) {
          findGone(change.kind, change.ref.namespace());
        }
        return Optional.of(change.ref);
      }
    }
    return Optional.empty();
  }

  private void add(Change change) {
    if (!shown(change)) {
      changes.put(change.ref, change);
    }
  }

  private boolean shown(Change change) {
    ObjectMeta seen =
        informers
            .shown(change.kind, change.ref)
            .filter(object -> change.isOf(object.getUid()))
            .findFirst()
            .orElse(null);
    if (seen == null) {
      return change.goneIfAbsent;
    }
    change.goneIfAbsent = true;
    // The versions of one object come from one server, so they can be compared.
    return change.deletion
        ? seen.hasDeletionTimestamp()
        : ObjectMetas.version(seen) >= change.version;
  }

  /** The watch shows none of its pods, and has shown none come or go since its last write. */
  private boolean mayHaveUnseenPods(Target target) {
    if (!RolloutStatus.KINDS.contains(target.kind())) {
      return false;
    }
    PodCounts pods = informers.pods().of(target.ref());
    return pods.total() == 0 && pods.createdOrDeleted() == target.podChangesAtWrite();
  }

  private Future<Void> list(Kind<?> kind, Query query) {
    return informers
        .listWatched(kind, query)
        .onSuccess(objects -> objects.forEach(object -> exists(kind, ObjectMetas.of(object))))
        .mapEmpty();
  }

  /**
   * A watch never shows an object that came and went while it was broken, nor one that has lost the
   * run's label. Only the server can tell that from lag.
   */
  private <T extends Message> void findGone(Kind<T> kind, String namespace) {
    if (listing) {
      return;
    }
    listing = true;
    long before = count;
    informers
        .listWatched(kind, Query.in(namespace))
        .onComplete(
            answer -> {
              if (answer.succeeded() && markGone(kind, namespace, before, answer.result())) {
                listing = false;
                informers.changed();
              } else {
                loop.after(BETWEEN_LISTS, () -> listing = false);
              }
            });
  }

  /** Returns whether the list lacks any object that the watch was still to show. */
  private boolean markGone(
      Kind<?> kind, String namespace, long before, List<? extends Message> listed) {
    Set<String> present =
        listed.stream().map(object -> ObjectMetas.of(object).getUid()).collect(toImmutableSet());
    List<Change> gone =
        changes.values().stream()
            .filter(change -> change.number < before && !change.goneIfAbsent)
            .filter(change -> change.kind.equals(kind) && change.ref.namespace().equals(namespace))
            .filter(change -> !present.contains(change.uid))
            .toList();
    gone.forEach(change -> change.goneIfAbsent = true);
    return !gone.isEmpty();
  }
}
