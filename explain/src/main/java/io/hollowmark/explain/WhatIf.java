package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.protobuf.Message;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.batch.v1.CronJob;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.wire.ToJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Answers before a change: what would be left without room if these manifests were applied. */
public final class WhatIf {
  private final ProposedChange change;
  private final Snapshot snapshot;
  private final Predicate<Ref> named;
  private final TemplateAdmission admission;
  private final SchedulingSimulation scheduler;
  private final RolloutSimulation rollouts;
  private final DaemonShares daemonsAfter;
  private final QuotaLedger quotas;
  private final List<Finding> findings = new ArrayList<>();
  private final Set<String> notes = new LinkedHashSet<>();

  private WhatIf(ProposedChange change, Snapshot snapshot, Predicate<Ref> named) {
    this.change = change;
    this.snapshot = snapshot;
    this.named = named;
    admission = new TemplateAdmission(snapshot, List.copyOf(change.objects().values()));
    scheduler = new SchedulingSimulation(snapshot);
    quotas = new QuotaLedger(snapshot, change.objects().values());
    rollouts = new RolloutSimulation(snapshot, scheduler);
    Map<String, DaemonSet> daemons =
        new LinkedHashMap<>(Maps.uniqueIndex(snapshot.all(Kinds.DAEMON_SET), ObjectMetas::key));
    Iterables.filter(change.objects().values(), DaemonSet.class)
        .forEach(set -> daemons.put(ObjectMetas.key(set), set));
    daemonsAfter = new DaemonShares(snapshot, scheduler.nodes(), daemons.values(), admission);
  }

  /**
   * A manifest with the name of an existing workload takes its place, and is taken to replace all
   * its pods.
   *
   * @param named the one existing workload to check beside those of the change, or empty for all
   */
  public static Explanation applying(
      ProposedChange change, Snapshot snapshot, Optional<Predicate<Ref>> named) {
    if (!snapshot.has(Kinds.NODE)) {
      throw new BadInput(
          "--with needs the nodes, which the input lacks: "
              + Snapshot.KUBECTL
              + snapshot.notes().stream().map(note -> "\n" + note).collect(joining()));
    }
    return new WhatIf(change, snapshot, named.orElse(ref -> false))
        .simulate(named.orElse(ref -> true));
  }

  private Explanation simulate(Predicate<Ref> reported) {
    notes.addAll(snapshot.notes());
    notes.addAll(change.notes());
    // A dump does not show that a kind was asked for but has no objects. Namespaces always exist.
    if (!snapshot.has(Kinds.RESOURCE_QUOTA) && !snapshot.has(Kinds.NAMESPACE)) {
      notes.add(
          "The input has no resourcequotas, so none was checked. This gets any that exist: "
              + Snapshot.KUBECTL);
    }
    if (!snapshot.has(Kinds.POD)) {
      assumeDaemonPods();
    }
    List<Finding> crowdedOut = existingWorkloadsCrowdedOut(reported);
    Map<Ref, Message> objects = change.objects();
    // Daemon pods go first: they have no choice of node.
    objects.forEach(
        (ref, object) -> {
          if (object instanceof DaemonSet set) {
            applyDaemonSet(set);
          }
        });
    objects.forEach(
        (ref, object) ->
            template(object)
                .ifPresent(template -> applyWorkload(object, admission.podOf(ref, template))));
    Explanation preempted = PreemptedPods.reschedule(scheduler, change.refs());
    findings.addAll(preempted.findings());
    findings.addAll(crowdedOut);
    notes.addAll(preempted.notes());
    return new Explanation(findings, List.copyOf(notes));
  }

  private void assumeDaemonPods() {
    notes.add(
        "The input has no pods, so the nodes were taken to hold only those of its DaemonSets. This gets them: "
            + Snapshot.KUBECTL);
    for (DaemonSet set : snapshot.all(Kinds.DAEMON_SET)) {
      PodDemands next = admission.podOf(set);
      Pod running =
          next.pod().toBuilder()
              .setMetadata(
                  next.pod().getMetadata().toBuilder().setName(set.getMetadata().getName()))
              .setStatus(
                  PodStatus.newBuilder()
                      .addConditions(PodCondition.newBuilder().setType("Ready").setStatus("True")))
              .build();
      scheduler
          .nodes()
          .eligible(next.spec())
          .forEach(
              node ->
                  scheduler.assume(
                      new PodDemands(next.owner(), running), scheduler.nodes().info(node)));
    }
  }

  /** Those whose next pod has room beside today's daemons, but would not have afterwards. */
  private List<Finding> existingWorkloadsCrowdedOut(Predicate<Ref> reported) {
    TemplateAdmission today = new TemplateAdmission(snapshot, List.of());
    DaemonShares daemonsBefore =
        new DaemonShares(snapshot, scheduler.nodes(), snapshot.all(Kinds.DAEMON_SET), today);
    List<Finding> crowded = new ArrayList<>();
    for (Workload workload : Workload.all(snapshot)) {
      Ref ref = workload.ref();
      PodTemplateSpec template = workload.rollout().template();
      if (workload.object() == null) {
        template =
            template.toBuilder().setSpec(template.getSpec().toBuilder().clearNodeName()).build();
      }
      if (reported.test(ref)
          && !change.refs().contains(ref)
          && needsMorePods(workload)
          && daemonsBefore.shortfall(today.podOf(ref, template)).isEmpty()) {
        daemonOverhead(admission.podOf(ref, template), workload.rollout().wanted())
            .ifPresent(crowded::add);
      }
    }
    return crowded;
  }

  /**
   * Daemon pods and static pods are the overhead, and work that has finished needs no room again.
   */
  private static boolean needsMorePods(Workload workload) {
    if (workload.ref().is(Kinds.POD)) {
      Pod pod = workload.pods().get(0);
      return !Pods.finished(pod) && ObjectMetas.controller(pod.getMetadata()).isEmpty();
    }
    return !workload.ref().is(Kinds.DAEMON_SET)
        && !(workload.ref().is(Kinds.JOB)
            && workload.object() != null
            && (workload.rollout().complete() || !workload.rollout().failure().isEmpty()));
  }

  private void applyDaemonSet(DaemonSet set) {
    PodDemands pod = admission.podOf(set);
    if (!admitted(pod, 0)
        || !withinQuota(set, pod, scheduler.nodes().eligible(pod.spec()).size())) {
      return;
    }
    if (scheduler.nodes().eligible(pod.spec()).isEmpty()) {
      // A chart may hold a DaemonSet for nodes that this cluster does not have.
      if (change.refs().size() == 1
          || named.test(pod.owner())
          || !scheduler.oldPods(pod.owner()).isEmpty()) {
        findings.add(
            new Finding(
                NoEligibleNodes.CAUSE,
                pod.owner().toString(),
                0,
                List.of(),
                "It would run nowhere. "
                    + String.join(
                        " ", NoEligibleNodes.leftOut(pod.spec(), snapshot.all(Kinds.NODE))),
                NoEligibleNodes.advice(pod.spec(), scheduler.nodes())));
      } else {
        notes.add(pod.owner() + " would run on no node. Name it to see why.");
      }
    }
    findings.addAll(rollouts.roll(set, pod));
  }

  private void applyWorkload(Message object, PodDemands pod) {
    int replicas = replicas(object, pod.owner());
    if (replicas > 0 && admitted(pod, replicas) && withinQuota(object, pod, replicas)) {
      daemonOverhead(pod, replicas)
          .or(() -> rollouts.roll(object, pod, replicas))
          .ifPresent(findings::add);
    } else if (replicas == 0) {
      scheduler.oldPods(pod.owner()).forEach(scheduler::remove);
    }
  }

  /** Adds a finding if a quota would refuse the pods. */
  private boolean withinQuota(Message object, PodDemands pod, int replicas) {
    if (replicas == 0) {
      return true;
    }
    Optional<Cause> refusal =
        quotas.charge(
            pod,
            replicas,
            scheduler.oldPods(pod.owner()).stream().map(old -> old.pod().pod()).toList(),
            UpdateStrategy.of(object, replicas));
    refusal.ifPresent(cause -> findings.add(cause.of(pod.owner(), replicas)));
    return refusal.isEmpty();
  }

  private Optional<Finding> daemonOverhead(PodDemands pod, int replicas) {
    return daemonsAfter
        .shortfall(pod)
        .map(
            shortfall ->
                new Finding(
                    DaemonOverhead.CAUSE,
                    pod.owner().toString(),
                    Math.max(1, replicas),
                    List.of(),
                    "Its next pod would fit on no node, not even on a new one.\n" + shortfall.sum(),
                    shortfall.advice()));
  }

  /**
   * Adds a finding if the API server would refuse the pod, and a note for what cannot be judged.
   */
  private boolean admitted(PodDemands pod, int replicas) {
    Optional<PodProblem> refusal = admission.refusal(pod);
    if (refusal.isPresent()) {
      findings.add(
          new Finding(
              refusal.get().cause(),
              pod.owner().toString(),
              replicas,
              List.of(),
              refusal.get().evidence(),
              refusal.get().advice()));
      return false;
    }
    if (admission.lacksRuntimeClass(pod) || admission.lacksLimitRange(pod)) {
      throw new BadInput(
          "the size of the pods of "
              + pod.owner()
              + " depends on "
              + (admission.lacksRuntimeClass(pod)
                  ? "the RuntimeClass " + pod.spec().getRuntimeClassName()
                  : "a LimitRange of its namespace")
              + ", which neither the input nor the manifest holds. This gets everything: "
              + Snapshot.KUBECTL);
    }
    if (admission.lacksPriorityClass(pod)) {
      notes.add(
          "The input has no priorityclasses, so "
              + pod.spec().getPriorityClassName()
              + " was taken to exist, with the value 0. This gets them: "
              + Snapshot.KUBECTL);
    }
    if (admission.mayLackLimitRange(pod)) {
      notes.add(
          "The input has no limitranges, so a container without requests was taken to need nothing. This gets any that exist: "
              + Snapshot.KUBECTL);
    }
    List<String> unchecked = uncheckedConstraints(pod.spec());
    if (!unchecked.isEmpty()) {
      notes.add("Not checked for " + pod.owner() + ": " + String.join(", ", unchecked) + ".");
    }
    return true;
  }

  private static List<String> uncheckedConstraints(PodSpec pod) {
    Map<String, Boolean> used =
        ImmutableMap.of(
            "pod affinity",
                pod.getAffinity()
                        .getPodAffinity()
                        .getRequiredDuringSchedulingIgnoredDuringExecutionCount()
                    > 0,
            "anti-affinity beyond one node", !PodDemands.antiAffinityIsPerNode(pod),
            "topology spread",
                pod.getTopologySpreadConstraintsList().stream()
                    .anyMatch(each -> each.getWhenUnsatisfiable().equals("DoNotSchedule")),
            "persistent volumes",
                pod.getVolumesList().stream()
                    .map(Volume::getVolumeSource)
                    .anyMatch(each -> each.hasPersistentVolumeClaim() || each.hasEphemeral()),
            "resource claims", pod.getResourceClaimsCount() > 0);
    return List.copyOf(Maps.filterValues(used, Boolean::booleanValue).keySet());
  }

  /** Empty for a DaemonSet, and for an object that makes no pods. */
  private static Optional<PodTemplateSpec> template(Message object) {
    if (object instanceof Pod pod) {
      return Optional.of(
          PodTemplateSpec.newBuilder()
              .setMetadata(pod.getMetadata())
              .setSpec(pod.getSpec())
              .build());
    }
    if (object instanceof CronJob cron) {
      return Optional.of(cron.getSpec().getJobTemplate().getSpec().getTemplate());
    }
    if (object instanceof StatefulSet set) {
      PodTemplateSpec.Builder template = set.getSpec().getTemplate().toBuilder();
      set.getSpec()
          .getVolumeClaimTemplatesList()
          .forEach(
              claim ->
                  template
                      .getSpecBuilder()
                      .addVolumesBuilder()
                      .getVolumeSourceBuilder()
                      .getPersistentVolumeClaimBuilder()
                      .setClaimName(claim.getMetadata().getName()));
      return Optional.of(template.build());
    }
    return object instanceof DaemonSet
        ? Optional.empty()
        : RolloutStatus.of(object).map(RolloutStatus::template);
  }

  /**
   * A manifest without {@code replicas} keeps the present number. A Job gets done if one pod at a
   * time fits.
   */
  private int replicas(Message object, Ref ref) {
    if (object instanceof Pod || object instanceof Job || object instanceof CronJob) {
      return 1;
    }
    Message stating =
        ToJson.message(object).at("/spec/replicas").isNumber()
            ? object
            : RolloutStatus.KINDS.stream()
                .filter(ref::is)
                .<Message>flatMap(kind -> snapshot.find(kind, ref.namespace(), ref.name()).stream())
                .findFirst()
                .orElse(object);
    return ToJson.message(stating)
        .at("/spec/replicas")
        .asInt(Math.max(1, scheduler.oldPods(ref).size()));
  }
}
