package io.hollowmark.scenario.measure;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scenario.measure.PodCounts.Stage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows a run's pods through their watch, and keeps only the few fields of each that are
 * measured. Confined to its loop.
 */
public final class PodTracker {
  /** The totals of a report. */
  public record Totals(long created, int peakReady, int peakDistinctIps) {}

  /** Hears of each change to a pod. */
  public interface Observer {
    /**
     * Hears of one.
     *
     * @param before null for a pod that is new
     */
    void changed(Ref owner, Pod pod, @Nullable Stage before, Stage now);

    void removed(Ref owner, String uid, Stage last);
  }

  private static final class Track {
    final String uid;
    final Ref owner;
    final PodCounts counts;
    long version;
    @Nullable Stage stage;
    StartupTimes.@Nullable Watch timing;
    String readyIp = "";
    String busyNode = "";
    String refusal = "";
    boolean hasServed;

    Track(String uid, Ref owner, PodCounts counts) {
      this.uid = uid;
      this.owner = owner;
      this.counts = counts;
    }
  }

  private final Loop loop;
  private final StartupTimes startups;
  private final ObjectSizes sizes;
  private final List<Map<String, Track>> partitions = new ArrayList<>();
  private final Map<Ref, PodCounts> tallies = new LinkedHashMap<>();
  private final Interner<Ref> owners = Interners.newStrongInterner();
  private final Multiset<String> readyIps = LinkedHashMultiset.create();
  private final Multiset<String> busyNodes = LinkedHashMultiset.create();
  private final PodCounts all = new PodCounts();
  private final List<Observer> observers = new ArrayList<>();
  private Consumer<@Nullable Pod> listener = pod -> {};
  private long created;
  private int peakReady;
  private int peakIps;

  PodTracker(Loop loop, StartupTimes startups, ObjectSizes sizes) {
    this.loop = loop;
    this.startups = startups;
    this.sizes = sizes;
  }

  /** Where the pods of one more partition go. */
  public Reflector.Sink<Pod> sink(Promise<Void> synced) {
    Map<String, Track> tracks = new LinkedHashMap<>();
    partitions.add(tracks);
    return new Reflector.Sink<>() {
      @Override
      public void replace(List<Pod> pods) {
        Sets.difference(
                tracks.keySet(), pods.stream().map(ObjectMetas::key).collect(toImmutableSet()))
            .immutableCopy()
            .forEach(key -> forget(tracks.remove(key)));
        pods.forEach(pod -> see(tracks, pod, false));
        synced.tryComplete();
      }

      @Override
      public void put(Pod pod) {
        see(tracks, pod, true);
      }

      @Override
      public void remove(Pod pod) {
        forget(tracks.remove(ObjectMetas.key(pod)));
      }

      @Override
      public void listFailed(Throwable cause) {
        if (!ApiException.temporary(cause)) {
          synced.tryFail(cause);
        }
      }
    };
  }

  /** The task runs once the counts hold a change. It gets the pod, or null if that is gone. */
  public void onChange(Consumer<@Nullable Pod> task) {
    listener = task;
  }

  public void observe(Observer observer) {
    observers.add(observer);
  }

  public PodCounts all() {
    return all;
  }

  /** The pods of a workload, or one pod. */
  public PodCounts of(Ref ref) {
    if (!ref.is(Kinds.POD)) {
      return requireNonNullElse(tallies.get(ref), new PodCounts());
    }
    PodCounts single = new PodCounts();
    track(ref)
        .ifPresent(
            track -> {
              single.move(null, track.stage);
              single.refused(track.refusal);
            });
    return single;
  }

  /** A pod's uid and resource version, and a deletion timestamp of zero if it has any. */
  public Optional<ObjectMeta> metadata(Ref pod) {
    return track(pod)
        .map(
            track -> {
              ObjectMeta.Builder meta =
                  ObjectMeta.newBuilder()
                      .setUid(track.uid)
                      .setResourceVersion(Long.toString(track.version));
              if (track.stage == Stage.TERMINATING) {
                meta.getDeletionTimestampBuilder();
              }
              return meta.build();
            });
  }

  /** For a pod, the workload that it belongs to; anything else stays as it is. */
  public Ref ownerOf(Ref ref) {
    return ref.is(Kinds.POD) ? track(ref).map(track -> track.owner).orElse(ref) : ref;
  }

  /** Whether the node holds a pod that is no daemon's. */
  public boolean keepsBusy(String node) {
    return busyNodes.contains(node);
  }

  public Totals totals() {
    return new Totals(created, peakReady, peakIps);
  }

  private Optional<Track> track(Ref pod) {
    return partitions.stream()
        .map(tracks -> tracks.get(ObjectMetas.key(pod.namespace(), pod.name())))
        .filter(Objects::nonNull)
        .findFirst();
  }

  /**
   * @param live false for a listed pod, of which it is not known when it reached its state
   */
  private void see(Map<String, Track> tracks, Pod pod, boolean live) {
    String key = ObjectMetas.key(pod);
    Track track = tracks.get(key);
    if (track == null || !track.uid.equals(pod.getMetadata().getUid())) {
      forget(track);
      Ref owner = owners.intern(Ref.ownerOf(pod));
      track =
          new Track(
              pod.getMetadata().getUid(),
              owner,
              tallies.computeIfAbsent(owner, unused -> new PodCounts()));
      track.timing = live ? startups.created(pod, loop.nanos()) : null;
      tracks.put(key, track);
      created++;
    }
    track.version = ObjectMetas.version(pod.getMetadata());
    if (track.timing != null && track.timing.seen(pod, loop.nanos())) {
      track.timing = null;
    }
    Stage stage = stageOf(pod);
    track.refusal =
        stage == Stage.UNSCHEDULABLE
            ? Pods.condition(pod, "PodScheduled").orElseThrow().getMessage()
            : "";
    if (stage == Stage.UNSCHEDULABLE) {
      track.counts.refused(track.refusal);
    }
    if ((stage == Stage.READY && !track.hasServed)
        || (stage == Stage.SUCCEEDED && track.stage != stage)) {
      track.hasServed = true;
      track.counts.milestone();
      sizes.saw(Kinds.POD, pod);
    }
    for (Observer observer : observers) {
      observer.changed(track.owner, pod, track.stage, stage);
    }
    move(
        track,
        stage,
        stage == Stage.READY ? pod.getStatus().getPodIP() : "",
        Pods.finished(pod) || track.owner.is(Kinds.DAEMON_SET) ? "" : pod.getSpec().getNodeName());
    listener.accept(pod);
  }

  private void forget(@Nullable Track track) {
    if (track == null) {
      return;
    }
    if (track.hasServed) {
      track.counts.milestone();
    }
    if (track.timing != null) {
      track.timing.abandon();
    }
    observers.forEach(
        observer -> observer.removed(track.owner, track.uid, requireNonNull(track.stage)));
    move(track, null, "", "");
    listener.accept(null);
  }

  private void move(Track track, @Nullable Stage stage, String readyIp, String busyNode) {
    track.counts.move(track.stage, stage);
    all.move(track.stage, stage);
    track.stage = stage;
    track.readyIp = recount(readyIps, track.readyIp, readyIp);
    track.busyNode = recount(busyNodes, track.busyNode, busyNode);
    peakReady = Math.max(peakReady, all.in(Stage.READY));
    peakIps = Math.max(peakIps, readyIps.elementSet().size());
  }

  private static String recount(Multiset<String> counts, String before, String after) {
    if (before.equals(after)) {
      return before;
    }
    counts.remove(before);
    if (!after.isEmpty()) {
      counts.add(after);
    }
    return after;
  }

  private static Stage stageOf(Pod pod) {
    String phase = pod.getStatus().getPhase();
    if (Pods.terminating(pod)) {
      return Stage.TERMINATING;
    }
    if (Pods.finished(pod)) {
      return phase.equals("Failed") ? Stage.FAILED : Stage.SUCCEEDED;
    }
    if (pod.getSpec().getNodeName().isEmpty()) {
      return Pods.condition(pod, "PodScheduled")
              .filter(refused -> refused.getReason().equals("Unschedulable"))
              .isPresent()
          ? Stage.UNSCHEDULABLE
          : Stage.PENDING;
    }
    return Pods.ready(pod) ? Stage.READY : phase.equals("Running") ? Stage.RUNNING : Stage.BOUND;
  }
}
