package io.hollowmark.apiserver.builtin;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.batch.v1.JobSpec;
import io.hollowmark.k8s.batch.v1.PodFailurePolicyOnExitCodesRequirement;
import io.hollowmark.k8s.batch.v1.PodFailurePolicyRule;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.List;
import java.util.stream.Stream;

/** A Job runs one pod by default, and finds its pods by its own UID. */
final class JobStrategy implements Strategy<Job> {
  private static final String PREFIX = "batch.kubernetes.io/";

  @Override
  public Job defaults(Job job) {
    Job.Builder out = job.toBuilder();
    JobSpec.Builder spec = out.getSpecBuilder();
    PodDefaults.fill(spec.getTemplateBuilder().getSpecBuilder());
    if (!spec.hasCompletions() && !spec.hasParallelism()) {
      spec.setCompletions(1);
    }
    if (!spec.hasParallelism()) {
      spec.setParallelism(1);
    }
    if (!spec.hasBackoffLimit()) {
      spec.setBackoffLimit(spec.hasBackoffLimitPerIndex() ? Integer.MAX_VALUE : 6);
    }
    if (!spec.hasCompletionMode()) {
      spec.setCompletionMode("NonIndexed");
    }
    if (!spec.hasPodReplacementPolicy()) {
      spec.setPodReplacementPolicy(spec.hasPodFailurePolicy() ? "Failed" : "TerminatingOrFailed");
    }
    if (spec.hasPodFailurePolicy()) {
      spec.getPodFailurePolicyBuilder().getRulesBuilderList().stream()
          .flatMap(rule -> rule.getOnPodConditionsBuilderList().stream())
          .filter(pattern -> pattern.getStatus().isEmpty())
          .forEach(pattern -> pattern.setStatus("True"));
    }
    if (!spec.hasSuspend()) {
      spec.setSuspend(false);
    }
    if (!spec.hasManualSelector()) {
      spec.setManualSelector(false);
    }
    return labelled(out.build());
  }

  @Override
  public Job prepareForCreate(Job job) {
    if (job.getSpec().getManualSelector()) {
      return job;
    }
    Job.Builder out = job.toBuilder();
    ObjectMeta.Builder pods = out.getSpecBuilder().getTemplateBuilder().getMetadataBuilder();
    for (String prefix : List.of("", PREFIX)) {
      pods.putLabels(prefix + "job-name", job.getMetadata().getName())
          .putLabels(prefix + "controller-uid", job.getMetadata().getUid());
    }
    out.getSpecBuilder()
        .getSelectorBuilder()
        .putMatchLabels(PREFIX + "controller-uid", job.getMetadata().getUid());
    return labelled(out.build());
  }

  @Override
  public void validate(Job job, FieldErrors errors) {
    JobSpec spec = job.getSpec();
    errors.at("spec.parallelism").notNegative(spec.getParallelism());
    errors.at("spec.completions").notNegative(spec.getCompletions());
    errors.at("spec.backoffLimit").notNegative(spec.getBackoffLimit());
    errors.at("spec.activeDeadlineSeconds").notNegative(spec.getActiveDeadlineSeconds());
    errors.at("spec.ttlSecondsAfterFinished").notNegative(spec.getTtlSecondsAfterFinished());
    errors.at("spec.completionMode").oneOf(spec.getCompletionMode(), "NonIndexed", "Indexed");
    if (indexed(spec) && !spec.hasCompletions()) {
      errors.at("spec.completions").required("when completion mode is Indexed");
    }
    JobIndexValidation.validate(spec, errors.at("spec"));
    if (spec.hasPodFailurePolicy()) {
      validateFailurePolicy(spec, errors.at("spec"));
    }
    PodValidation.workload(
        spec.hasSelector() ? spec.getSelector() : null,
        spec.getTemplate(),
        errors.at("spec"),
        "OnFailure",
        "Never");
  }

  @Override
  public void validateStatus(Job object, FieldErrors errors) {
    StatusValidation.counts(object.getStatus(), errors.at("status"));
  }

  @Override
  public void validateUpdate(Job before, Job after, FieldErrors errors) {
    JobSpec old = before.getSpec();
    JobSpec spec = after.getSpec();
    errors.at("spec.selector").immutable(old.getSelector(), spec.getSelector());
    errors
        .at("spec.podFailurePolicy")
        .immutable(old.getPodFailurePolicy(), spec.getPodFailurePolicy());
    errors.at("spec.successPolicy").immutable(old.getSuccessPolicy(), spec.getSuccessPolicy());
    errors
        .at("spec.backoffLimitPerIndex")
        .immutable(old.getBackoffLimitPerIndex(), spec.getBackoffLimitPerIndex());
    errors.at("spec.completionMode").immutable(old.getCompletionMode(), spec.getCompletionMode());
    if (!indexed(spec) || spec.getCompletions() != spec.getParallelism()) {
      errors.at("spec.completions").immutable(old.getCompletions(), spec.getCompletions());
    }
    boolean movable = old.getSuspend() && !before.getStatus().hasStartTime();
    errors
        .at("spec.template")
        .immutable(fixedPart(old.getTemplate(), movable), fixedPart(spec.getTemplate(), movable));
  }

  /** Refuses a policy that could never apply, and so would seem to be ignored. */
  private static void validateFailurePolicy(JobSpec spec, FieldErrors errors) {
    PodSpec pod = spec.getTemplate().getSpec();
    if (!pod.getRestartPolicy().equals("Never")) {
      errors
          .at("template.spec.restartPolicy")
          .invalid(
              pod.getRestartPolicy(),
              "only \"Never\" is supported when podFailurePolicy is specified");
    }
    for (int i = 0; i < spec.getPodFailurePolicy().getRulesCount(); i++) {
      PodFailurePolicyRule rule = spec.getPodFailurePolicy().getRules(i);
      FieldErrors at = errors.at("podFailurePolicy.rules", i);
      at.at("action").oneOf(rule.getAction(), "Count", "FailIndex", "FailJob", "Ignore");
      if (rule.getAction().equals("FailIndex") && !spec.hasBackoffLimitPerIndex()) {
        at.at("action").invalid(rule.getAction(), "requires the backoffLimitPerIndex to be set");
      }
      if (rule.hasOnExitCodes() == (rule.getOnPodConditionsCount() > 0)) {
        at.invalid(rule, "exactly one of onExitCodes and onPodConditions is required");
      }
      if (rule.hasOnExitCodes()) {
        PodFailurePolicyOnExitCodesRequirement codes = rule.getOnExitCodes();
        at.at("onExitCodes.operator").oneOf(codes.getOperator(), "In", "NotIn");
        if (codes.hasContainerName()
            && Stream.concat(pod.getContainersList().stream(), pod.getInitContainersList().stream())
                .noneMatch(container -> container.getName().equals(codes.getContainerName()))) {
          at.at("onExitCodes.containerName")
              .invalid(
                  codes.getContainerName(),
                  "must be one of the container or initContainer names in the pod template");
        }
      }
    }
  }

  private static boolean indexed(JobSpec spec) {
    return spec.getCompletionMode().equals("Indexed");
  }

  /** A Job that has never run may still be steered to other nodes. */
  private static PodTemplateSpec fixedPart(PodTemplateSpec template, boolean movable) {
    if (!movable) {
      return template;
    }
    PodTemplateSpec.Builder out = template.toBuilder().clearMetadata();
    out.getSpecBuilder()
        .clearNodeSelector()
        .clearTolerations()
        .clearSchedulingGates()
        .getAffinityBuilder()
        .clearNodeAffinity();
    return out.build();
  }

  private static Job labelled(Job job) {
    return job.getMetadata().getLabelsCount() > 0
        ? job
        : ObjectMetas.edit(
            job,
            metadata ->
                metadata.putAllLabels(job.getSpec().getTemplate().getMetadata().getLabelsMap()));
  }
}
