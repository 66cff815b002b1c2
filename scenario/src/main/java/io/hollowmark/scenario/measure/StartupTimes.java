package io.hollowmark.scenario.measure;

import com.google.common.collect.Maps;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.node.behaviour.PodBehaviour;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Times the phases of pod start-up on one monotonic clock. Creation, binding and "watch" are when
 * the run's watch shows them; "run" is when a node of this process started the containers. Confined
 * to its loop.
 */
public final class StartupTimes {
  /** Upstream's phases, under perfdash's names. */
  public enum Phase {
    CREATE_TO_SCHEDULE,
    SCHEDULE_TO_RUN,
    RUN_TO_WATCH,
    SCHEDULE_TO_WATCH,
    POD_STARTUP
  }

  /** One pod that has not yet started. */
  final class Watch {
    private final String uid;
    private final long created;
    private @Nullable Long bound;
    private @Nullable Long ran;

    private Watch(String uid, long created) {
      this.uid = uid;
      this.created = created;
    }

    /** Returns whether the pod has now started. */
    boolean seen(Pod pod, long now) {
      if (bound == null && !pod.getSpec().getNodeName().isEmpty()) {
        bound = now;
        record(Phase.CREATE_TO_SCHEDULE, now - created);
        bindings.bound(now);
      }
      List<ContainerStatus> containers = pod.getStatus().getContainerStatusesList();
      if (bound == null
          || containers.isEmpty()
          || containers.stream()
              .anyMatch(
                  status -> status.getState().hasWaiting() && status.getRestartCount() == 0)) {
        return false;
      }
      if (ran != null && ran - bound > 0) {
        record(Phase.SCHEDULE_TO_RUN, ran - bound);
        record(Phase.RUN_TO_WATCH, now - ran);
      }
      record(Phase.SCHEDULE_TO_WATCH, now - bound);
      record(Phase.POD_STARTUP, now - created);
      if (!exempt.test(pod)) {
        Latency.record(judged, now - created);
      }
      abandon();
      return true;
    }

    void abandon() {
      starting.remove(uid);
    }
  }

  private final Map<Phase, Histogram> phases = new EnumMap<>(Phase.class);
  private final Map<String, Watch> starting = new LinkedHashMap<>();
  private final BindingRate bindings = new BindingRate();
  private final Histogram judged = Latency.histogram();
  private Predicate<Pod> exempt = pod -> false;

  /**
   * Upstream's objective leaves out the time for pulls and init containers, so pods that have those
   * do not count toward it.
   */
  public void exemptFromObjective(Function<Pod, PodBehaviour> behaviours) {
    exempt =
        pod ->
            pod.getSpec().getInitContainersCount() > 0
                || behaviours.apply(pod).containers().stream()
                    .anyMatch(
                        container ->
                            container.imagePull() != null && !container.imagePull().isZero());
  }

  /** The start-up of the pods that count toward the objective. */
  Latency judged() {
    return Latency.of(judged);
  }

  Watch created(Pod pod, long now) {
    Watch watch = new Watch(pod.getMetadata().getUid(), now);
    watch.bound = pod.getSpec().getNodeName().isEmpty() ? null : now;
    starting.put(watch.uid, watch);
    return watch;
  }

  /** A node has started one of the pod's containers. */
  public void ran(String uid, long nanos) {
    Watch watch = starting.get(uid);
    if (watch != null) {
      watch.ran = nanos;
    }
  }

  BindingRate bindings() {
    return bindings;
  }

  Map<Phase, Latency> latencies() {
    return new EnumMap<>(
        Maps.toMap(
            List.of(Phase.values()),
            phase -> Latency.of(phases.getOrDefault(phase, Latency.histogram()))));
  }

  private void record(Phase phase, long nanos) {
    Latency.record(phases.computeIfAbsent(phase, unused -> Latency.histogram()), nanos);
  }
}
