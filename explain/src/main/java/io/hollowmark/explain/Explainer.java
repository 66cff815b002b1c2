package io.hollowmark.explain;

import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Goes from a snapshot to findings. Rules run from root causes to symptoms, and each pod gets one
 * cause only.
 */
public final class Explainer {
  /**
   * How long a scheduler, kubelet or controller may take to react before that counts as a fault.
   */
  public static final Duration USUAL_PATIENCE = Duration.ofSeconds(10);

  /** Why a workload is being looked at. */
  private enum Interest {
    SURVEY,
    NAMED,
    AWAITED
  }

  private final IndexedSnapshot cluster;
  private final CreationRefused creationRefused;
  private final UnboundClaims unboundClaims;

  /**
   * @param classesElsewhere for a cluster of several partitions: the other partition that holds
   *     each PriorityClass
   */
  public Explainer(Snapshot snapshot, Duration patience, Map<String, String> classesElsewhere) {
    cluster = new IndexedSnapshot(snapshot, patience);
    creationRefused = new CreationRefused(cluster, classesElsewhere);
    unboundClaims = new UnboundClaims(cluster);
  }

  public Explainer(Snapshot snapshot) {
    this(snapshot, USUAL_PATIENCE, Map.of());
  }

  /**
   * Explains the chosen workloads. A healthy one gives no finding, and nor does a DaemonSet that
   * wants no pods.
   */
  public Explanation explain(Predicate<Ref> chosen) {
    return explain(chosen, Interest.SURVEY);
  }

  /**
   * For workloads that the user asked about by name: a DaemonSet that wants no pods gets a finding
   * too.
   */
  public Explanation explainNamed(Predicate<Ref> named) {
    return explain(named, Interest.NAMED);
  }

  /**
   * For workloads that someone has waited for in vain: even a Job that is merely running gets a
   * finding.
   */
  public Explanation explainAwaited(Set<Ref> awaited) {
    return explain(awaited::contains, Interest.AWAITED);
  }

  /** Every workload that the snapshot knows, and the other objects that can be asked about. */
  public List<Ref> workloads() {
    Snapshot snapshot = cluster.snapshot();
    return Stream.concat(
            Workload.all(snapshot).stream().map(Workload::ref),
            Stream.<Kind<?>>of(
                    Kinds.CRON_JOB,
                    Kinds.POD_DISRUPTION_BUDGET,
                    Kinds.HORIZONTAL_POD_AUTOSCALER,
                    Kinds.NAMESPACE)
                .flatMap(
                    kind ->
                        snapshot.all(kind).stream()
                            .map(object -> Ref.of(kind, ObjectMetas.of(object)))))
        .toList();
  }

  private Explanation explain(Predicate<Ref> chosen, Interest interest) {
    List<Workload> workloads =
        Workload.all(cluster.snapshot()).stream()
            .filter(
                workload ->
                    chosen.test(workload.ref()) || workload.cronJob().filter(chosen).isPresent())
            .toList();
    List<Finding> findings = new ArrayList<>();
    ProblemGroups barePods = new ProblemGroups();
    List<Workload> unhealthy = new ArrayList<>();
    List<Ref> idle = new ArrayList<>();
    List<Ref> resting = new ArrayList<>();
    List<Ref> underWay = new ArrayList<>();
    for (Workload workload : workloads) {
      Optional<Finding> held = UpdateHeld.find(workload);
      if (workload.rollout().complete() && !workload.deleted() && held.isEmpty()) {
        continue;
      }
      if (interest == Interest.SURVEY
          && workload.object() instanceof Job job
          && !workload.deleted()
          && (job.getSpec().getSuspend() || !workload.rollout().failure().isEmpty())) {
        resting.add(workload.ref());
        continue;
      }
      ProblemGroups problems = checkPods(workload);
      if (workload.ref().is(Kinds.POD) && !problems.isEmpty()) {
        barePods.addAll(problems);
      } else {
        List<Finding> found = diagnose(workload, problems, held, interest == Interest.AWAITED);
        if (interest == Interest.SURVEY
            && found.stream().anyMatch(each -> each.cause().equals(NoEligibleNodes.CAUSE))) {
          idle.add(workload.ref());
          continue;
        }
        if (interest == Interest.SURVEY
            && found.stream().anyMatch(each -> each.cause().equals(Slow.CAUSE))
            && !Slow.takesLong(workload, cluster)) {
          underWay.add(workload.ref());
          continue;
        }
        found.forEach(finding -> findings.add(withCronJob(finding, workload)));
      }
      unhealthy.add(workload);
    }
    findings.addAll(barePods.findings());
    if (interest != Interest.AWAITED) {
      findings.addAll(BlockedDrains.find(cluster, chosen));
      findings.addAll(HeldNamespaces.find(cluster, chosen));
      findings.addAll(Autoscalers.find(cluster, chosen));
    }
    List<String> notes = new ArrayList<>(MissingKinds.notes(cluster, unhealthy));
    if (!underWay.isEmpty()) {
      notes.add(
          "Under way, with no fault: "
              + Humanize.some(underWay)
              + ". Name one to see where its time goes.");
    }
    if (!resting.isEmpty()) {
      notes.add("Failed or suspended: " + Humanize.some(resting) + ". Name one to see why.");
    }
    if (!idle.isEmpty()) {
      notes.add(
          "No node is meant to run "
              + Humanize.some(idle)
              + ". If that is a surprise, name the DaemonSet to see why.");
    }
    return new Explanation(findings, notes);
  }

  /** Follows the stall of a Job on to the CronJob that waits for it. */
  private Finding withCronJob(Finding finding, Workload job) {
    return job.cronJob()
        .filter(owner -> job.rollout().failure().isEmpty() && cluster.consult(Kinds.CRON_JOB))
        .filter(
            owner ->
                cluster
                    .snapshot()
                    .find(Kinds.CRON_JOB, owner.namespace(), owner.name())
                    .filter(cron -> cron.getSpec().getConcurrencyPolicy().equals("Forbid"))
                    .isPresent())
        .map(
            owner ->
                new Finding(
                    finding.cause(),
                    finding.object(),
                    finding.count(),
                    finding.nodes(),
                    finding.evidence()
                        + "\nSo "
                        + owner
                        + ", whose concurrencyPolicy is Forbid, starts no other Job.",
                    (finding.advice()
                            + " Make the change in the CronJob's jobTemplate; activeDeadlineSeconds there ends a Job that hangs.")
                        .strip()))
        .orElse(finding);
  }

  private List<Finding> diagnose(
      Workload workload, ProblemGroups problems, Optional<Finding> held, boolean awaited) {
    List<Finding> found = new ArrayList<>(problems.findings());
    if (workload.deleted()) {
      return found.isEmpty()
          ? StuckTerminating.find(workload, cluster).or(() -> Slow.find(workload, cluster)).stream()
              .toList()
          : found;
    }
    // If the controller has not seen the spec, the status is stale and no other rule can use it.
    Optional<Finding> whole =
        ControllerIdle.find(workload, cluster).or(() -> NoEligibleNodes.find(workload, cluster));
    if (whole.isPresent()) {
      return List.of(whole.get());
    }
    creationRefused.find(workload).ifPresent(found::add);
    held.ifPresent(found::add);
    KubeletRejected.withoutPods(workload, cluster)
        .filter(
            rejected -> found.stream().noneMatch(other -> other.cause().equals(rejected.cause())))
        .ifPresent(found::add);
    if (!found.isEmpty() || (!awaited && Slow.isWorking(workload))) {
      return found;
    }
    return List.of(
        MinReady.find(workload, cluster)
            .or(() -> Slow.find(workload, cluster))
            .orElseGet(() -> Unexplained.of(workload, cluster)));
  }

  private ProblemGroups checkPods(Workload workload) {
    PodRule deadNodes = new DeadNodes(workload, cluster);
    List<PodRule> terminatingRules = List.of(deadNodes, new StuckTerminating(workload, cluster));
    RevisionAdvice revisions = new RevisionAdvice(workload, cluster);
    SchedulingRoots roots = new SchedulingRoots(workload, cluster);
    PodRule daemonOverhead = new DaemonOverhead(workload, cluster);
    List<PodRule> specRules =
        List.of(
            new NotScheduled(cluster),
            pod -> daemonOverhead.check(pod).map(problem -> roots.withPreemptors(problem, pod)),
            new SurgeBlocked(workload, cluster),
            new Storage(workload, cluster, unboundClaims),
            roots,
            new Unschedulable(workload, cluster),
            new ImagePull(cluster),
            new MissingConfig(cluster),
            new LingeringSidecar(workload, cluster),
            new CrashLoop(workload, cluster),
            new NotStarted(cluster),
            new NeverReady(workload, cluster));
    List<PodRule> notReadyRules =
        List.of(
            new KubeletRejected(workload, cluster),
            deadNodes,
            new SchedulerError(cluster),
            pod -> PodRule.first(specRules, pod).map(problem -> revisions.addTo(problem, pod)));
    ProblemGroups problems = new ProblemGroups();
    for (Pod pod : workload.pods()) {
      List<PodRule> rules =
          Pods.terminating(pod)
              ? terminatingRules
              : Pods.ready(pod) ? List.of(deadNodes) : notReadyRules;
      PodRule.first(rules, pod)
          .filter(problem -> !problem.equals(PodProblem.PASSING))
          .ifPresent(problem -> problems.add(workload.ref(), pod, problem));
    }
    return problems;
  }
}
