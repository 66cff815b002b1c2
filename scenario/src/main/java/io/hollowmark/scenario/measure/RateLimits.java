package io.hollowmark.scenario.measure;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.client.RateLimit;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.TokenBucket;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.scenario.measure.PodCounts.Stage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a rate limit is holding pods back. The limiters of components in this process are
 * asked. Those of other processes cannot be, so they are judged by what happens to the pods.
 * Confined to the run's loop.
 */
public final class RateLimits {
  /** The rates of the components that run in other processes; null for one that does not. */
  public record Outside(@Nullable RateLimit controllers, @Nullable RateLimit scheduler) {}

  private static final String SCHEDULER = "scheduler";
  private static final ImmutableMap<String, String> TITLES =
      ImmutableMap.<String, String>builder()
          .put("daemonset-controller", "the DaemonSet controller")
          .put("replicaset-controller", "the ReplicaSet controller")
          .put("deployment-controller", "the Deployment controller")
          .put("replicationcontroller-controller", "the replication controller")
          .put("statefulset-controller", "the StatefulSet controller")
          .put("job-controller", "the Job controller")
          .put("garbage-collector-controller", "the garbage collector")
          .put("namespace-controller", "the namespace controller")
          .put("node-lifecycle-controller", "the node lifecycle controller")
          .buildOrThrow();

  /** kube-controller-manager gives these a multiple of its rate. */
  private static final ImmutableMap<String, Integer> RATE_FACTORS =
      ImmutableMap.of("garbage-collector-controller", 2, "namespace-controller", 20);

  /** A controller spends the rest of its requests on statuses and Events. */
  private static final double SHARE_FOR_PODS = 0.6;

  /** With many small workloads, those are most of its requests. */
  private static final double LEAST_SHARE_FOR_PODS = 0.15;

  /** The window over which another process's rate is judged, in samples. */
  private static final int SAMPLES = 20;

  private record Sample(long nanos, long podWrites) {}

  private final Telemetry telemetry;
  private final Loop loop;
  private final PodTracker pods;
  private final Outside outside;
  private final Deque<Sample> samples = new ArrayDeque<>();

  RateLimits(Telemetry telemetry, Loop loop, PodTracker pods, Outside outside) {
    this.telemetry = telemetry;
    this.loop = loop;
    this.pods = pods;
    this.outside = outside;
  }

  void sample() {
    samples.addLast(new Sample(loop.nanos(), pods.all().createdOrDeleted()));
    if (samples.size() > SAMPLES) {
      samples.removeFirst();
    }
  }

  /** Empty unless pods are queueing for the scheduler's rate limit. */
  public Optional<Limit> ofScheduler() {
    RateLimit rate = outside.scheduler();
    if (rate != null) {
      boolean queueing = pods.all().in(Stage.PENDING) > rate.qps() / 2;
      return queueing ? Optional.of(Limit.schedulerRate(rate.qps())) : Optional.empty();
    }
    return exhausted(SCHEDULER).map(bucket -> Limit.schedulerRate(bucket.perSecond()));
  }

  /** Empty unless a controller that acts for this kind is waiting for its rate limit. */
  public Optional<Limit> ofControllers(Kind<?> kind, boolean deleting) {
    return ofControllers(kind, deleting, SHARE_FOR_PODS);
  }

  /** The same for a workload that nothing else holds back, where less is proof enough. */
  public Optional<Limit> ofControllersByElimination(Kind<?> kind, boolean deleting) {
    return ofControllers(kind, deleting, LEAST_SHARE_FOR_PODS);
  }

  private Optional<Limit> ofControllers(Kind<?> kind, boolean deleting, double share) {
    List<String> names = controllers(kind, deleting);
    RateLimit rate = outside.controllers();
    if (rate != null) {
      return names.stream()
          .findFirst()
          .filter(name -> podWritesPerSecond() >= share * rate.qps())
          .map(
              name ->
                  Limit.controllerRate(
                      title(name), rate.qps() * RATE_FACTORS.getOrDefault(name, 1)));
    }
    return names.stream()
        .flatMap(
            name ->
                exhausted(name)
                    .map(bucket -> Limit.controllerRate(title(name), bucket.perSecond()))
                    .stream())
        .findFirst();
  }

  /** Those that write the pods come first. */
  private static List<String> controllers(Kind<?> kind, boolean deleting) {
    if (deleting) {
      return List.of(
          kind.equals(Kinds.NAMESPACE) ? "namespace-controller" : "garbage-collector-controller");
    }
    if (kind.equals(Kinds.DEPLOYMENT)) {
      return List.of("replicaset-controller", "deployment-controller");
    }
    String name =
        kind.equals(Kinds.NODE)
            ? "node-lifecycle-controller"
            : Ascii.toLowerCase(kind.name()) + "-controller";
    return TITLES.containsKey(name) ? List.of(name) : List.of();
  }

  private static String title(String controller) {
    return requireNonNull(TITLES.get(controller));
  }

  private Optional<TokenBucket> exhausted(String client) {
    return telemetry.rateLimiters(client).stream()
        .filter(bucket -> bucket.inDebt(loop.nanos()))
        .findFirst();
  }

  private double podWritesPerSecond() {
    if (samples.size() < 2) {
      return 0;
    }
    Sample first = samples.getFirst();
    Sample last = samples.getLast();
    return (last.podWrites() - first.podWrites()) * 1e9 / (last.nanos() - first.nanos());
  }
}
