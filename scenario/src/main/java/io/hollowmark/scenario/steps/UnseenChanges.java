package io.hollowmark.scenario.steps;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import io.hollowmark.client.Query;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The changes that the run knows of, and that its watches have not shown yet. A watch can lag
 * behind the answer to a write. Until it catches up, a new object looks gone and a deleted pod
 * looks Ready, so a wait gives no verdict. Confined to its loop.
 */
final class UnseenChanges {
  private static final Duration BETWEEN_QUESTIONS = Duration.ofSeconds(1);

  private static final class Expectation {
    final long number;
    final Kind<?> kind;

    /** Without a uid, any object of its name will do. */
    final ObjectMeta object;

    final boolean deleted;

    /** Whether the watch has shown the object, so that its absence there means that it is gone. */
    boolean shown;

    Expectation(long number, Kind<?> kind, ObjectMeta object, boolean deleted, boolean shown) {
      this.number = number;
      this.kind = kind;
      this.object = object;
      this.deleted = deleted;
      this.shown = shown;
    }

    boolean isAbout(ObjectMeta other) {
      return object.getUid().isEmpty() || object.getUid().equals(other.getUid());
    }
  }

  private final Loop loop;
  private final RunInformers informers;

  /** The latest of each object, oldest first. */
  private final Map<Ref, Expectation> unmet = new LinkedHashMap<>();

  private long count;
  private boolean asking;

  UnseenChanges(Loop loop, RunInformers informers) {
    this.loop = loop;
    this.informers = informers;
  }

  /** The server has answered a write or a list with this object. */
  void exists(Kind<?> kind, ObjectMeta object) {
    add(new Expectation(count++, kind, object, false, false));
  }

  /** The server has agreed to delete this object, or no longer had it. */
  void deleted(Kind<?> kind, ObjectMeta object) {
    Expectation earlier = unmet.get(Ref.of(kind, object));
    add(new Expectation(count++, kind, object, true, earlier == null || earlier.shown));
  }

  /**
   * Asks the server for the pods of those workloads of which the watch has never shown one. They
   * may have been made a moment ago.
   */
  Future<Void> podsOf(List<Target> workloads) {
    Stream<Future<?>> lists =
        workloads.stream()
            .filter(each -> each.replicas() > 0 || each.kind().equals(Kinds.DAEMON_SET))
            .filter(each -> informers.pods().of(each.ref()).progress() == 0)
            .map(each -> each.meta().getNamespace())
            .distinct()
            .map(
                namespace ->
                    informers
                        .listWatched(Kinds.POD, Query.in(namespace))
                        .onSuccess(
                            pods -> pods.forEach(pod -> exists(Kinds.POD, pod.getMetadata()))));
    return Future.all(lists.toList()).mapEmpty();
  }

  /** A watch has reported a change to this object. */
  void changed(Kind<?> kind, ObjectMeta object) {
    Expectation expected = unmet.isEmpty() ? null : unmet.get(Ref.of(kind, object));
    if (expected != null && met(expected)) {
      unmet.remove(Ref.of(kind, object));
    }
  }

  /** How many there have been. */
  long count() {
    return count;
  }

  /** The object of the oldest change that is still not shown, among the first so many. */
  Optional<Ref> awaited(long first) {
    for (Iterator<Expectation> all = unmet.values().iterator(); all.hasNext(); all.remove()) {
      Expectation oldest = all.next();
      if (oldest.number >= first) {
        break;
      }
      if (!met(oldest)) {
        askAbout(oldest);
        return Optional.of(Ref.of(oldest.kind, oldest.object));
      }
    }
    return Optional.empty();
  }

  private void add(Expectation expected) {
    Ref ref = Ref.of(expected.kind, expected.object);
    unmet.remove(ref);
    if (!met(expected)) {
      unmet.put(ref, expected);
    }
  }

  private boolean met(Expectation expected) {
    ObjectMeta seen =
        informers
            .shown(expected.kind, expected.object)
            .filter(expected::isAbout)
            .findFirst()
            .orElse(null);
    if (seen == null) {
      return expected.shown;
    }
    expected.shown = true;
    return expected.deleted
        ? seen.hasDeletionTimestamp()
        : version(seen) >= version(expected.object);
  }

  /**
   * A watch never shows an object that came and went while it was broken, nor one that has lost the
   * run's label. Only the server can tell that from lag, and it is asked about one at a time.
   */
  private void askAbout(Expectation expected) {
    if (asking || expected.shown) {
      return;
    }
    asking = true;
    informers
        .listWatched(
            expected.kind, Query.named(expected.object.getNamespace(), expected.object.getName()))
        .onComplete(
            answer -> {
              if (answer.failed()
                  || answer.result().stream().map(ObjectMetas::of).anyMatch(expected::isAbout)) {
                loop.after(BETWEEN_QUESTIONS, () -> asking = false);
                return;
              }
              asking = false;
              expected.shown = true;
              informers.changed();
            });
  }

  /** The versions of one object come from one server, so they can be compared. */
  private static long version(ObjectMeta object) {
    return requireNonNullElse(Longs.tryParse(object.getResourceVersion()), 0L);
  }
}
