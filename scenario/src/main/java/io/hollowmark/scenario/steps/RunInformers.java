package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.cluster.copy.ClusterCopy;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.node.behaviour.PodBehaviour;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scenario.measure.Measurements;
import io.hollowmark.scenario.measure.PodTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the run's watches show of its own objects, on every partition, and of its nodes. */
public final class RunInformers {
  /** In place of a run's id: every object of the cluster is followed. */
  public static final String EVERYTHING = "";

  private final List<ApiClient> partitions;
  private final ApiClient nodeServer;
  private final Query own;
  private final Query others;
  private final BusyPods work;
  private final Duration nodeGracePeriod;
  private final Selector ownNodes;
  private final Measurements measurements;
  private final RandomGenerator random = RandomStreams.of(1);
  private final List<InformerFactory> factories;
  private final InformerFactory nodeInformers;
  private final Informer<Node> nodes;
  private final List<Reflector<Pod>> podWatches = new ArrayList<>();
  private final UnseenChanges unseen;
  private final Set<Runnable> listeners = new CopyOnWriteArraySet<>();

  /**
   * @param scripts tells what the containers of a bound pod will do
   * @param nodeGracePeriod how long the controllers let a node be silent
   */
  public RunInformers(
      List<ApiClient> partitions,
      ApiClient nodeServer,
      String runId,
      Map<String, String> nodeSelector,
      Measurements measurements,
      Function<Pod, PodBehaviour> scripts,
      Duration nodeGracePeriod) {
    this.nodeGracePeriod = nodeGracePeriod;
    this.partitions = partitions;
    this.nodeServer = nodeServer;
    this.measurements = measurements;
    own =
        runId.equals(EVERYTHING) ? Query.ALL : Query.ALL.withLabels(HollowLabels.RUN + "=" + runId);
    others = Query.ALL.withLabels(HollowLabels.RUN + "!=" + runId);
    factories =
        partitions.stream().map(partition -> new InformerFactory(partition, random)).toList();
    nodeInformers = new InformerFactory(nodeServer, random);
    ownNodes = Selector.of(nodeSelector);
    unseen = new UnseenChanges(nodeServer.loop(), this);
    nodes =
        nodeInformers.add(
            Kinds.NODE,
            Query.ALL.withLabels(ownNodes.toString()),
            node -> trimmed(Kinds.NODE, node));
    nodes.listen(
        (before, after) -> {
          measurements.nodeChanged(before, after);
          changed(Kinds.NODE, after);
        });
    work = new BusyPods(nodeServer.loop(), scripts);
    measurements.pods().observe(work);
    measurements.startups().exemptFromObjective(scripts);
    measurements.pods().onChange(pod -> changed(Kinds.POD, pod));
  }

  public Future<Void> start() {
    List<Future<Void>> synced = new ArrayList<>(List.of(nodeInformers.start()));
    factories.forEach(InformerFactory::start);
    for (ApiClient partition : partitions) {
      Promise<Void> listed = Promise.promise();
      podWatches.add(
          new Reflector<>(partition, Kinds.POD, own, measurements.pods().sink(listed), random)
              .keeping(
                  pod ->
                      ClusterCopy.untouched(pod.getMetadata())
                              && Pods.ready(pod)
                              && pod.getSpec().getRestartPolicy().equals("Always")
                          ? placeOnly(pod)
                          : pod));
      synced.add(listed.future());
    }
    podWatches.forEach(Reflector::start);
    return Future.all(synced).mapEmpty();
  }

  /** Follows the pods that the run did not make as well, to see those that its own preempt. */
  public Future<Void> watchBystanders() {
    List<Future<Void>> synced = new ArrayList<>();
    for (ApiClient partition : partitions) {
      Promise<Void> listed = Promise.promise();
      Reflector<Pod> watch =
          new Reflector<>(
                  partition, Kinds.POD, others, measurements.bystanders().sink(listed), random)
              .keeping(RunInformers::placeOnly);
      podWatches.add(watch);
      watch.start();
      synced.add(listed.future());
    }
    return Future.all(synced).mapEmpty();
  }

  public void stop() {
    podWatches.forEach(Reflector::stop);
    factories.forEach(InformerFactory::stop);
    nodeInformers.stop();
  }

  /** Selects what the run has made. */
  public Query own() {
    return own;
  }

  Collection<Node> nodes() {
    return nodes.all();
  }

  /** How long a node's loss may take to show: its grace period, and two looks of the monitor. */
  Duration nodePatience() {
    return nodeGracePeriod.plusSeconds(10);
  }

  UnseenChanges unseen() {
    return unseen;
  }

  BusyPods work() {
    return work;
  }

  PodTracker pods() {
    return measurements.pods();
  }

  Cancellable listen(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  boolean follows(Kind<?> kind) {
    return kind.equals(Kinds.POD)
        || kind.equals(Kinds.NODE)
        || factories.stream().anyMatch(each -> each.has(kind));
  }

  /** Watches one more kind. A Service brings its endpoints with it, for their sizes. */
  <T extends Message> Future<Void> follow(Kind<T> kind) {
    if (kind.equals(Kinds.POD) || kind.equals(Kinds.NODE)) {
      return succeededFuture();
    }
    if (kind.equals(Kinds.SERVICE)) {
      follow(Kinds.ENDPOINTS);
      follow(Kinds.ENDPOINT_SLICE);
    }
    factories.stream()
        .filter(each -> !each.has(kind))
        .forEach(
            each ->
                each.add(kind, own, object -> trimmed(kind, object))
                    .listen((before, after) -> changed(kind, after)));
    return Future.any(factories.stream().map(each -> each.of(kind).synced()).toList()).mapEmpty();
  }

  /** Not for pods, which the tracker has. */
  Optional<Message> find(Target target) {
    return named(target.kind(), target.ref()).findFirst();
  }

  /** What the watches show under this name: one object at most from each partition. */
  Stream<ObjectMeta> shown(Kind<?> kind, Ref name) {
    return kind.equals(Kinds.POD)
        ? pods().metadata(name).stream()
        : named(kind, name).map(ObjectMetas::of);
  }

  private Stream<Message> named(Kind<?> kind, Ref name) {
    String key = ObjectMetas.key(name.namespace(), name.name());
    return kind.equals(Kinds.NODE)
        ? Stream.ofNullable(nodes.get(key))
        : factories.stream()
            .filter(each -> each.has(kind))
            .<Message>map(each -> each.of(kind).get(key))
            .filter(Objects::nonNull);
  }

  /** Asks the servers themselves. */
  <T extends Message> Future<List<T>> list(Kind<T> kind, Query query) {
    return kind.equals(Kinds.NODE)
        ? Retries.listOnEach(List.of(nodeServer), kind, query)
            .map(
                all ->
                    all.stream()
                        .filter(node -> ownNodes.matches(ObjectMetas.of(node).getLabelsMap()))
                        .toList())
        : Retries.listOnEach(partitions, kind, query);
  }

  /**
   * Asks the servers themselves, for those that the run's watch selects. One that does not serve
   * the kind has none.
   */
  <T extends Message> Future<List<T>> listWatched(Kind<T> kind, Query query) {
    if (kind.equals(Kinds.NODE)) {
      return list(kind, query);
    }
    List<Future<List<T>>> lists =
        partitions.stream()
            .map(
                server ->
                    Retries.listOnEach(List.of(server), kind, query.withLabels(own.labels()))
                        .recover(
                            failure -> ApiException.ignoring(404).apply(failure).map(List.of())))
            .toList();
    return Future.all(lists)
        .map(done -> lists.stream().flatMap(list -> list.result().stream()).toList());
  }

  private void changed(Kind<?> kind, @Nullable Message now) {
    if (now != null) {
      unseen.reported(kind, ObjectMetas.of(now));
    }
    changed();
  }

  void changed() {
    listeners.forEach(Runnable::run);
  }

  private static Pod placeOnly(Pod pod) {
    return Pod.newBuilder()
        .setMetadata(pod.getMetadata().toBuilder().clearManagedFields().clearAnnotations())
        .setSpec(
            PodSpec.newBuilder()
                .setNodeName(pod.getSpec().getNodeName())
                .setRestartPolicy(pod.getSpec().getRestartPolicy().intern())
                .setPriority(pod.getSpec().getPriority()))
        .setStatus(
            PodStatus.newBuilder()
                .setPhase(pod.getStatus().getPhase())
                .addAllConditions(
                    Stream.of("Ready", "DisruptionTarget")
                        .flatMap(type -> Pods.condition(pod, type).stream())
                        .toList()))
        .build();
  }

  private <T extends Message> T trimmed(Kind<T> kind, T object) {
    measurements.sizes().saw(kind, object);
    if (object instanceof Node node) {
      return kind.cast(
          InformerFactory.withoutManagedFields(
              node.toBuilder()
                  .setStatus(
                      NodeStatus.newBuilder()
                          .addAllConditions(Nodes.condition(node, "Ready").stream().toList()))
                  .build()));
    }
    if (object instanceof Deployment deployment) {
      return kind.cast(
          deployment.toBuilder()
              .setMetadata(
                  deployment.getMetadata().toBuilder()
                      .clearManagedFields()
                      .clearLabels()
                      .clearAnnotations())
              .setSpec(deployment.getSpec().toBuilder().clearTemplate())
              .setStatus(deployment.getStatus().toBuilder().clearConditions())
              .build());
    }
    return RolloutStatus.KINDS.contains(kind)
        ? InformerFactory.withoutManagedFields(object)
        : ObjectMetas.with(
            kind.prototype(), ObjectMetas.of(InformerFactory.withoutManagedFields(object)));
  }
}
