package io.hollowmark.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.math.Quantiles;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.scheduler.SchedulerSettings;
import io.hollowmark.scheduler.dispatch.DryRunApiDispatcher;
import io.hollowmark.scheduler.dispatch.SchedulingLoop;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.state.AssignedPod;
import io.hollowmark.scheduler.state.CachedNode;
import io.hollowmark.scheduler.state.WatchedKind;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Places pods without an API server, on one thread: from hearing of each to hearing that it is
 * bound.
 */
final class SchedulerCoreBenchmark implements Benchmark {
  private static final int PODS = 5000;
  private static final int ALREADY_PLACED = 150_000;
  private static final int PODS_PER_NAMESPACE = 3000;
  private static final int PODS_PER_WORKLOAD = 30;
  private static final int WARM_UP_ROUNDS = 2;
  private static final int ROUNDS = 7;

  @Override
  public String name() {
    return "scheduler-core";
  }

  @Override
  public void run(Environment environment, Teardown teardown, Consumer<Row> rows) {
    Core empty = new Core();
    Core full = new Core();
    long heap = liveHeap();
    full.fill();
    double bytesPerPod = (double) (liveHeap() - heap) / ALREADY_PLACED;

    List<Double> onEmpty = new ArrayList<>();
    List<Double> onFull = new ArrayList<>();
    for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      onEmpty.add(empty.secondsFor(index -> SchedulerLoad.PLAIN.pod("load", index)));
      onFull.add(full.secondsFor(index -> SchedulerLoad.PLAIN.pod("load", index)));
    }
    rows.accept(Row.atLeast("Plain pods on 5,000 nodes", PODS / median(onEmpty), "pods/s", 5000));
    rows.accept(
        Row.ratio(
            "Time per pod with 150,000 placed",
            median(onFull) * 1e6 / PODS,
            "none placed",
            median(onEmpty) * 1e6 / PODS,
            "µs",
            4 / 3.0));

    full.serve("load");
    List<Double> spread =
        IntStream.rangeClosed(0, WARM_UP_ROUNDS)
            .mapToObj(round -> full.secondsFor(index -> SchedulerLoad.PLAIN.pod("load", index)))
            .toList();
    rows.accept(
        Row.noted(
            "Pods of one Service, spread by default, with 150,000 placed",
            Row.figure(PODS / median(spread), "pods/s"),
            ""));
    rows.accept(Row.noted("Heap per placed pod", Row.figure(bytesPerPod, "B"), ""));
  }

  private static double median(List<Double> rounds) {
    return Quantiles.median().compute(rounds.subList(WARM_UP_ROUNDS, rounds.size()));
  }

  private static long liveHeap() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  /**
   * This thread's CPU time and the collector's pauses, so that other programs on the machine count
   * for little.
   */
  private static double busySeconds() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9
        + ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                .sum()
            / 1e3;
  }

  /** A dispatcher with its nodes, whose bindings all succeed. */
  private static final class Core extends DryRunApiDispatcher {
    private final SimulatedLoop loop = new SimulatedLoop();
    private final SchedulingLoop dispatcher =
        SchedulerSettings.DEFAULT.schedulingLoop(loop, this, new SplittableRandom(1));
    private final List<Pod> bound = new ArrayList<>();

    Core() {
      dispatcher.watched().forEach(kind -> kind.replace(List.of()));
      dispatcher.replaceNodes(
          IntStream.range(0, SchedulerLoad.NODES)
              .mapToObj(SchedulerLoad::node)
              .map(CachedNode::trim)
              .toList());
      dispatcher.start();
    }

    /** Adds many small workloads, evenly over the nodes. */
    void fill() {
      for (int i = 0; i < ALREADY_PLACED; i++) {
        Pod.Builder pod = SchedulerLoad.PLAIN.pod("team-" + i / PODS_PER_NAMESPACE, i).toBuilder();
        pod.getMetadataBuilder()
            .setUid(new UUID(1, i).toString())
            .putLabels("app", "app-" + i / PODS_PER_WORKLOAD);
        pod.getSpecBuilder().setNodeName(SchedulerLoad.nodeName(i % SchedulerLoad.NODES));
        dispatcher.putPod(pod.build());
      }
    }

    /** Adds a Service that selects the pods of the load. */
    @SuppressWarnings("unchecked") // It is of that kind.
    void serve(String namespace) {
      Service.Builder service =
          Service.newBuilder().setMetadata(ObjectMetas.named(namespace, "load"));
      service.getSpecBuilder().putSelector("app", "load");
      dispatcher.watched().stream()
          .filter(each -> each.kind().equals(Kinds.SERVICE))
          .forEach(each -> ((WatchedKind<Service>) each).put(service.build()));
    }

    /** Leaves the cluster as it was. */
    double secondsFor(IntFunction<Pod> load) {
      List<Pod> pods =
          IntStream.range(0, PODS)
              .mapToObj(
                  index ->
                      ObjectMetas.edit(
                          load.apply(index),
                          metadata -> metadata.setUid(new UUID(2, index).toString())))
              .toList();
      double start = busySeconds();
      pods.forEach(dispatcher::putPod);
      loop.advance(Duration.ZERO);
      bound.forEach(pod -> dispatcher.putPod(AssignedPod.trim(pod)));
      double seconds = busySeconds() - start;
      checkState(bound.size() == PODS, "only %s pods were placed", bound.size());
      bound.clear();
      pods.forEach(pod -> dispatcher.removePod(pod.getMetadata().getUid()));
      return seconds;
    }

    @Override
    public void scheduled(String profile, PodView pod, String node) {
      bound.add(pod.pod().toBuilder().setSpec(pod.spec().toBuilder().setNodeName(node)).build());
    }
  }
}
