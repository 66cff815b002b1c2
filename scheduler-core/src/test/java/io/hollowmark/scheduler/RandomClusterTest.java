package io.hollowmark.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.state.AssignedPod;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives the scheduler against a model of the API server with late watches, new lists, failed
 * bindings and restarts. The model keeps its own books, and shares no arithmetic with the
 * scheduler.
 */
class RandomClusterTest {
  private static final int STEPS = 400;

  @ParameterizedTest
  @MethodSource("seeds")
  void noNodeIsOvercommittedAndNoPodIsLost(int seed) {
    World world = new World(seed);
    for (int step = 0; step < STEPS; step++) {
      world.step();
    }
    world.calmDown();

    assertThat(world.overcommits).isEmpty();
    assertThat(world.bindingsMade).isPositive();
    for (ModelPod pod : world.pods.values()) {
      if (pod.node().isEmpty()) {
        assertThat(world.nodes.values())
            .as("nodes with room for %s", pod)
            .noneMatch(node -> node.open() && world.fits(pod, node));
        assertThat(world.rig.failures).as("pods that were told why").containsKey(pod.name());
      }
    }
    world
        .rig
        .schedulingLoop
        .cluster()
        .nodes()
        .forEach(
            node ->
                assertThat(node.pods())
                    .map(PodView::name)
                    .as("pods counted on %s", node)
                    .containsExactlyInAnyOrderElementsOf(
                        world.on(node.name()).map(ModelPod::name).toList()));
  }

  static IntStream seeds() {
    return IntStream.range(0, 150);
  }

  private record ModelNode(String name, int cores, int slots, boolean cordoned, boolean tainted) {
    boolean open() {
      return !cordoned && !tainted;
    }

    Node object() {
      NodeDraft draft = NodeDraft.node(name).cpu(cores).offering("pods", Integer.toString(slots));
      NodeDraft marked = cordoned ? draft.cordoned() : draft;
      return (tainted ? marked.tainted() : marked).build();
    }
  }

  /** No two pods with a port may share a node, nor two loners. */
  private record ModelPod(
      String name, int cores, int priority, boolean port, boolean loner, String node) {
    private static final Pod LONER =
        PodDraft.pod("loner")
            .label("sort", "loner")
            .spec(
                "{affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {sort: loner}}}]}}}")
            .build();

    ModelPod boundTo(String target) {
      return new ModelPod(name, cores, priority, port, loner, target);
    }

    Pod object() {
      PodDraft draft = PodDraft.pod(name).cpu(cores).priority(priority).on(node);
      Pod.Builder pod = (port ? draft.hostPort(80) : draft).build().toBuilder();
      if (loner) {
        pod.getMetadataBuilder().putAllLabels(LONER.getMetadata().getLabelsMap());
        pod.getSpecBuilder().setAffinity(LONER.getSpec().getAffinity());
      }
      return AssignedPod.trim(pod.build());
    }
  }

  private static final class World {
    final Map<String, ModelNode> nodes = new TreeMap<>();
    final Map<String, ModelPod> pods = new TreeMap<>();
    final List<String> overcommits = new ArrayList<>();
    Rig rig;
    int bindingsMade;

    private final SplittableRandom random;
    private final Queue<Runnable> nodeWatch = new ArrayDeque<>();
    private final Queue<Runnable> podWatch = new ArrayDeque<>();
    private final List<Runnable> requests = new ArrayList<>();
    private boolean calm;
    private int names;

    World(int seed) {
      random = new SplittableRandom(seed);
      IntStream.range(0, 3).forEach(i -> addNode());
      restart();
    }

    void step() {
      switch (random.nextInt(20)) {
        case 0, 1, 2, 3 ->
            put(
                new ModelPod(
                    "pod-" + names++,
                    random.nextInt(4),
                    random.nextInt(3),
                    random.nextInt(6) == 0,
                    random.nextInt(6) == 0,
                    ""));
        case 4, 5 -> any(pods.keySet()).ifPresent(this::deletePod);
        case 6 -> changeNodes();
        case 7 -> deliver(nodeWatch);
        case 8, 9, 10 -> deliver(podWatch);
        case 11, 12, 13, 14, 15 -> answerARequest();
        case 16 -> {
          if (random.nextInt(5) == 0) {
            restart();
          } else {
            list();
          }
        }
        default -> rig.loop.advance(Duration.ofMillis(random.nextInt(500)));
      }
    }

    /** Ends well before the sweep of unschedulable pods, which would hide a missed change. */
    void calmDown() {
      calm = true;
      for (int second = 0; second < 60; second++) {
        while (!requests.isEmpty() || !nodeWatch.isEmpty() || !podWatch.isEmpty()) {
          answerARequest();
          deliver(nodeWatch);
          deliver(podWatch);
        }
        rig.loop.advance(Duration.ofSeconds(1));
      }
      assertThat(requests).as("requests after a calm minute").isEmpty();
    }

    Stream<ModelPod> on(String node) {
      return pods.values().stream().filter(pod -> pod.node().equals(node));
    }

    boolean fits(ModelPod pod, ModelNode node) {
      return on(node.name()).count() < node.slots()
          && on(node.name()).mapToInt(ModelPod::cores).sum() + pod.cores() <= node.cores()
          && on(node.name())
              .noneMatch(other -> (other.port() && pod.port()) || (other.loner() && pod.loner()));
    }

    /** What the old scheduler had sent is carried out or lost before the new one lists. */
    private void restart() {
      if (rig != null) {
        rig.schedulingLoop.stop();
        while (!requests.isEmpty()) {
          answerARequest();
        }
      }
      Rig fresh = new Rig(SchedulerSettings.DEFAULT, random.nextLong(), kind -> true);
      fresh.bindings =
          pod -> {
            String node = fresh.bound.get(pod);
            return request(() -> bind(pod, node));
          };
      fresh.evictions =
          pod ->
              request(
                  () -> {
                    deletePod(pod);
                    return true;
                  });
      rig = fresh;
      list();
    }

    private void list() {
      nodeWatch.clear();
      podWatch.clear();
      rig.schedulingLoop.replaceNodes(nodes.values().stream().map(ModelNode::object).toList());
      rig.schedulingLoop.replacePods(pods.values().stream().map(ModelPod::object).toList());
    }

    private Future<Void> request(BooleanSupplier effect) {
      Promise<Void> answer = Promise.promise();
      requests.add(
          () -> {
            if ((calm || random.nextInt(4) > 0) && effect.getAsBoolean()) {
              answer.complete();
            } else {
              answer.fail(new ApiException(409, "Conflict", "refused"));
            }
          });
      return answer.future();
    }

    private boolean bind(String name, String node) {
      ModelPod pod = pods.get(name);
      if (pod == null || !pod.node().isEmpty()) {
        return false;
      }
      if (nodes.containsKey(node) && !fits(pod, nodes.get(node))) {
        overcommits.add(pod + " on " + nodes.get(node) + " beside " + on(node).toList());
      }
      bindingsMade++;
      put(pod.boundTo(node));
      return true;
    }

    private void answerARequest() {
      if (!requests.isEmpty()) {
        requests.remove(random.nextInt(requests.size())).run();
      }
    }

    private void deliver(Queue<Runnable> watch) {
      for (int events = 1 + random.nextInt(5); events > 0 && !watch.isEmpty(); events--) {
        watch.remove().run();
      }
    }

    /** Nodes only grow, since no scheduler can keep within a size that it has not heard of. */
    private void changeNodes() {
      int change = random.nextInt(5);
      ModelNode node = any(nodes.values()).orElseThrow();
      if (change == 0) {
        addNode();
      } else if (change == 1 && nodes.size() > 1) {
        nodes.remove(node.name());
        nodeWatch.add(() -> rig.schedulingLoop.cluster().removeNode(node.name()));
      } else {
        put(
            new ModelNode(
                node.name(),
                node.cores() + random.nextInt(2),
                node.slots() + random.nextInt(2),
                random.nextInt(4) == 0,
                random.nextInt(4) == 0));
      }
    }

    private void addNode() {
      put(
          new ModelNode(
              "node-" + names++, 2 + random.nextInt(7), 2 + random.nextInt(5), false, false));
    }

    private void put(ModelNode node) {
      nodes.put(node.name(), node);
      nodeWatch.add(() -> rig.schedulingLoop.cluster().putNode(node.object()));
    }

    private void put(ModelPod pod) {
      pods.put(pod.name(), pod);
      podWatch.add(() -> rig.schedulingLoop.putPod(pod.object()));
    }

    private void deletePod(String name) {
      if (pods.remove(name) != null) {
        podWatch.add(() -> rig.schedulingLoop.removePod(name));
      }
    }

    private <T> Optional<T> any(Collection<T> some) {
      return some.isEmpty()
          ? Optional.empty()
          : some.stream().skip(random.nextInt(some.size())).findFirst();
    }
  }
}
