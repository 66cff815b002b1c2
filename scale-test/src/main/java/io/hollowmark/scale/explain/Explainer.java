package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.scale.snapshot.Snapshot;
import io.hollowmark.scale.workload.Ref;
import io.hollowmark.scale.workload.Words;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Goes from a snapshot to findings. Rules run from root causes to symptoms, and a pod is blamed on
 * one cause only.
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

  private final Facts facts;
  private final CreationRefused creationRefused;

  /**
   * @param classesElsewhere for a cluster of several partitions: the other partition that holds
   *     each PriorityClass
   */
  public Explainer(Snapshot snapshot, Duration patience, Map<String, String> classesElsewhere) {
    facts = new Facts(snapshot, patience);
    creationRefused = new CreationRefused(facts, classesElsewhere);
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

  /** Every workload that the snapshot knows. */
  public List<Ref> workloads() {
    return Workload.all(facts.snapshot()).stream().map(Workload::ref).toList();
  }

  private Explanation explain(Predicate<Ref> chosen, Interest interest) {
    List<Workload> workloads =
        Workload.all(facts.snapshot()).stream()
            .filter(workload -> chosen.test(workload.ref()))
            .toList();
    List<Finding> findings = new ArrayList<>();
    Blames barePods = new Blames();
    List<Workload> troubled = new ArrayList<>();
    List<Ref> idle = new ArrayList<>();
    for (Workload workload : workloads) {
      Optional<Finding> held = UpdateHeld.find(workload);
      if (workload.rollout().complete() && !workload.deleted() && held.isEmpty()) {
        continue;
      }
      Blames blames = blame(workload);
      if (workload.ref().is(Kinds.POD) && !blames.isEmpty()) {
        barePods.addAll(blames);
      } else {
        List<Finding> found = diagnose(workload, blames, held, interest == Interest.AWAITED);
        if (interest == Interest.SURVEY
            && found.stream().anyMatch(each -> each.cause().equals(NoEligibleNodes.CAUSE))) {
          idle.add(workload.ref());
          continue;
        }
        findings.addAll(found);
      }
      troubled.add(workload);
    }
    findings.addAll(barePods.findings());
    List<String> notes = new ArrayList<>(Gaps.notes(facts.snapshot(), troubled));
    if (!idle.isEmpty()) {
      notes.add(
          "No node is meant to run "
              + Words.some(idle)
              + ". If that is a surprise, name the DaemonSet to see why.");
    }
    return new Explanation(findings, notes);
  }

  private List<Finding> diagnose(
      Workload workload, Blames blames, Optional<Finding> held, boolean awaited) {
    List<Finding> found = new ArrayList<>(blames.findings());
    if (workload.deleted()) {
      return found.isEmpty()
          ? StuckTerminating.find(workload, facts).or(() -> Slow.find(workload, facts)).stream()
              .toList()
          : found;
    }
    // Counts that the controller has not refreshed say nothing.
    Optional<Finding> whole =
        ControllerIdle.find(workload, facts).or(() -> NoEligibleNodes.find(workload, facts));
    if (whole.isPresent()) {
      return List.of(whole.get());
    }
    creationRefused.find(workload).ifPresent(found::add);
    held.ifPresent(found::add);
    KubeletRejected.withoutPods(workload, facts)
        .filter(
            rejected -> found.stream().noneMatch(other -> other.cause().equals(rejected.cause())))
        .ifPresent(found::add);
    if (!found.isEmpty() || (!awaited && Slow.isWorking(workload))) {
      return found;
    }
    return List.of(
        MinReady.find(workload, facts)
            .or(() -> Slow.find(workload, facts))
            .orElseGet(() -> Unexplained.of(workload, facts)));
  }

  private Blames blame(Workload workload) {
    PodRule deadNodes = new DeadNodes(workload, facts);
    List<PodRule> leaving = List.of(deadNodes, new StuckTerminating(workload, facts));
    RevisionAdvice revisions = new RevisionAdvice(workload, facts);
    List<PodRule> ofItsSpec =
        List.of(
            new NotScheduled(facts),
            new DaemonOverhead(workload, facts),
            new Unschedulable(workload, facts),
            new ImagePull(facts),
            new MissingConfig(facts),
            new CrashLoop(workload, facts),
            new NotStarted(facts),
            new NeverReady(workload, facts));
    List<PodRule> arriving =
        List.of(
            new KubeletRejected(workload, facts),
            deadNodes,
            new SchedulerError(facts),
            pod -> PodRule.first(ofItsSpec, pod).map(blame -> revisions.addTo(blame, pod)));
    Blames blames = new Blames();
    for (Pod pod : workload.pods()) {
      List<PodRule> apt =
          Pods.terminating(pod) ? leaving : Pods.ready(pod) ? List.of(deadNodes) : arriving;
      PodRule.first(apt, pod).ifPresent(blame -> blames.add(workload.ref(), pod, blame));
    }
    return blames;
  }
}
