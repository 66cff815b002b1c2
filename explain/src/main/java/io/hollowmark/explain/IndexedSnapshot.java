package io.hollowmark.explain;

import static java.util.Comparator.comparing;

import com.google.common.base.Suppliers;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.apps.v1.ControllerRevision;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A snapshot with the indexes that rules share, so that explaining every workload costs about as
 * much as reading it.
 */
final class IndexedSnapshot {
  private final Snapshot snapshot;
  private final Duration patience;
  private final ListMultimap<Ref, Event> warnings = ArrayListMultimap.create();
  private final ListMultimap<Ref, Event> warningsByNamePrefix = ArrayListMultimap.create();
  private final ListMultimap<Ref, ReplicaSet> replicaSets = ArrayListMultimap.create();
  private final Map<String, Instant> lastBinding = new LinkedHashMap<>();
  private final ListMultimap<Ref, ControllerRevision> controllerRevisions =
      ArrayListMultimap.create();
  private final Set<Kind<?>> consulted = new LinkedHashSet<>();
  private final Map<Kind<?>, ListMultimap<String, Message>> byNamespace = new LinkedHashMap<>();
  private final Map<List<String>, ListMultimap<String, Pod>> podsByLabel = new LinkedHashMap<>();
  private final Instant now;
  private final Instant lastControlledPod;
  private final Supplier<NodeIndex> nodes;
  private final Supplier<DaemonShares> daemonShares;

  IndexedSnapshot(Snapshot snapshot, Duration patience) {
    this.snapshot = snapshot;
    this.patience = patience;
    now = snapshot.now();
    lastControlledPod =
        snapshot.all(Kinds.POD).stream()
            .filter(pod -> !Ref.ownerOf(pod).is(Kinds.POD))
            .map(IndexedSnapshot::createdAt)
            .reduce(Instant.EPOCH, Comparators::max);
    nodes = Suppliers.memoize(() -> new NodeIndex(snapshot, pod -> true));
    daemonShares =
        Suppliers.memoize(
            () ->
                new DaemonShares(
                    snapshot,
                    nodes.get(),
                    snapshot.all(Kinds.DAEMON_SET),
                    new TemplateAdmission(snapshot, List.of())));
    for (ControllerRevision revision : snapshot.all(Kinds.CONTROLLER_REVISION)) {
      ObjectMetas.controller(revision.getMetadata())
          .ifPresent(
              owner ->
                  controllerRevisions.put(
                      new Ref(
                          owner.getKind(), revision.getMetadata().getNamespace(), owner.getName()),
                      revision));
    }
    snapshot.all(Kinds.EVENT).stream()
        .sorted(comparing(Snapshot::timeOf).reversed())
        .forEach(
            event -> {
              ObjectReference about = event.getInvolvedObject();
              warnings.put(new Ref(about.getKind(), about.getNamespace(), about.getName()), event);
              warningsByNamePrefix.put(
                  new Ref(
                      about.getKind(),
                      about.getNamespace(),
                      about.getName().substring(0, Math.max(0, about.getName().lastIndexOf('-')))),
                  event);
            });
    snapshot
        .all(Kinds.REPLICA_SET)
        .forEach(
            set ->
                Workload.deploymentOf(set, snapshot)
                    .ifPresent(
                        owner ->
                            replicaSets.put(Ref.of(Kinds.DEPLOYMENT, owner.getMetadata()), set)));
    snapshot.all(Kinds.POD).stream()
        .filter(pod -> !pod.getSpec().getNodeName().isEmpty() && !PodDemands.isStatic(pod))
        .forEach(
            pod ->
                lastBinding.merge(
                    pod.getSpec().getSchedulerName(), boundAt(pod), Comparators::max));
  }

  static Instant createdAt(Message object) {
    return Times.instant(ObjectMetas.of(object).getCreationTimestamp());
  }

  static Instant boundAt(Pod pod) {
    return Pods.condition(pod, "PodScheduled")
        .map(bound -> Times.instant(bound.getLastTransitionTime()))
        .orElseGet(() -> createdAt(pod));
  }

  /** When the pod last became Ready; empty if it is not. */
  static Optional<Instant> readyAt(Pod pod) {
    return Pods.condition(pod, "Ready")
        .filter(ready -> ready.getStatus().equals("True"))
        .map(ready -> Times.instant(ready.getLastTransitionTime()));
  }

  static String quote(Event event) {
    return "Event " + event.getReason() + ": " + event.getMessage().strip();
  }

  Snapshot snapshot() {
    return snapshot;
  }

  NodeIndex nodes() {
    return nodes.get();
  }

  DaemonShares daemonShares() {
    return daemonShares.get();
  }

  Instant now() {
    return now;
  }

  /** How long a step that is normally instant may take before it counts as stuck. */
  Duration patience() {
    return patience;
  }

  Duration since(Instant moment) {
    return Duration.between(moment, now);
  }

  boolean overdue(Instant due) {
    return since(due).compareTo(patience) >= 0;
  }

  /** The newest Warning of these reasons about this very object, not an earlier one of its name. */
  Optional<Event> warning(Ref about, ObjectMeta object, String... reasons) {
    return warnings(about, object, reasons).findFirst();
  }

  Optional<Event> warning(Pod pod, String... reasons) {
    return warnings(pod, reasons).findFirst();
  }

  /** The pod's Warnings of these reasons, newest first. */
  Stream<Event> warnings(Pod pod, String... reasons) {
    return warnings(Ref.of(Kinds.POD, pod.getMetadata()), pod.getMetadata(), reasons);
  }

  private Stream<Event> warnings(Ref about, ObjectMeta object, String... reasons) {
    return warnings.get(about).stream()
        .filter(
            event ->
                (reasons.length == 0 || List.of(reasons).contains(event.getReason()))
                    && ImmutableSet.copyOf(List.of("", object.getUid()))
                        .contains(event.getInvolvedObject().getUid()));
  }

  /**
   * The Warnings about pods that are named after the workload, newest first, including pods that
   * are gone.
   */
  List<Event> podWarnings(Ref workload) {
    return warningsByNamePrefix.get(new Ref("Pod", workload.namespace(), workload.name()));
  }

  List<ReplicaSet> replicaSets(Ref deployment) {
    return replicaSets.get(deployment);
  }

  List<ControllerRevision> controllerRevisions(Ref owner) {
    return controllerRevisions.get(owner);
  }

  Optional<Instant> lastBindingBy(String scheduler) {
    return Optional.ofNullable(lastBinding.get(scheduler));
  }

  /** Whether the snapshot has a kind that a rule needs. If not, the user gets a note. */
  @CanIgnoreReturnValue
  boolean consult(Kind<?> kind) {
    consulted.add(kind);
    return snapshot.has(kind);
  }

  Set<Kind<?>> consulted() {
    return Collections.unmodifiableSet(consulted);
  }

  <T extends Message> List<T> in(Kind<T> kind, String namespace) {
    return Lists.transform(
        byNamespace
            .computeIfAbsent(
                kind,
                unused ->
                    Multimaps.index(
                        Collections.<Message>unmodifiableCollection(snapshot.all(kind)),
                        object -> ObjectMetas.of(object).getNamespace()))
            .get(namespace),
        kind::cast);
  }

  /** Looks only at the pods that have the rarest of the labels which the selector pins. */
  Stream<Pod> podsMatching(String namespace, Selector selector) {
    List<Pod> all = in(Kinds.POD, namespace);
    return selector.requirements().stream()
        .map(Requirement::key)
        .flatMap(
            key ->
                selector.pinned(key).stream()
                    .map(
                        value ->
                            podsByLabel
                                .computeIfAbsent(
                                    List.of(namespace, key),
                                    unused ->
                                        Multimaps.index(
                                            all,
                                            pod -> pod.getMetadata().getLabelsOrDefault(key, "")))
                                .get(value)))
        .min(comparing(List::size))
        .orElse(all)
        .stream()
        .filter(pod -> selector.matches(pod.getMetadata().getLabelsMap()));
  }

  /**
   * Whether an old pod of the workload is stopping in good time, or will once a new one has
   * started.
   */
  boolean makingWay(Workload workload) {
    PodRevisions revisions = new PodRevisions(workload, this);
    boolean mayTakeDown =
        workload.strategy().filter(strategy -> strategy.maxUnavailable() > 0).isPresent();
    return workload.pods().stream()
        .anyMatch(
            pod ->
                Pods.terminating(pod)
                    ? revisions.outdated(pod)
                        && !overdue(Times.instant(pod.getMetadata().getDeletionTimestamp()))
                    : mayTakeDown
                        && revisions.updated(pod)
                        && (!overdue(createdAt(pod))
                            || (!pod.getSpec().getNodeName().isEmpty()
                                && readyAt(pod)
                                    .map(
                                        ready ->
                                            !overdue(
                                                ready.plusSeconds(
                                                    workload.rollout().minReadySeconds())))
                                    .orElse(true))));
  }

  /** Whether some controller has just made a pod. */
  boolean controllersAtWork() {
    return !overdue(lastControlledPod);
  }
}
