package io.hollowmark.apiserver.builtin;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.batch.v1.CronJob;
import io.hollowmark.k8s.batch.v1.CronJobSpec;
import io.hollowmark.k8s.coordination.v1.Lease;
import io.hollowmark.k8s.coordination.v1.LeaseSpec;
import io.hollowmark.k8s.core.v1.Endpoints;
import io.hollowmark.k8s.core.v1.PodTemplate;
import io.hollowmark.k8s.discovery.v1.EndpointSlice;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudget;
import io.hollowmark.k8s.policy.v1.PodDisruptionBudgetSpec;
import io.hollowmark.k8s.scheduling.v1.PriorityClass;

/** The kinds that have only a rule or two. */
final class SmallRules {
  private static final int HIGHEST_USER_PRIORITY = 1_000_000_000;

  static final Strategy<PodDisruptionBudget> BUDGET =
      new Strategy<>() {
        @Override
        public void validate(PodDisruptionBudget budget, FieldErrors problems) {
          PodDisruptionBudgetSpec spec = budget.getSpec();
          if (spec.hasMinAvailable() && spec.hasMaxUnavailable()) {
            problems.at("spec").invalid(spec, "minAvailable and maxUnavailable cannot be both set");
          }
          PodChecks.countOrPercent(spec.getMinAvailable(), true, problems.at("spec.minAvailable"));
          PodChecks.countOrPercent(
              spec.getMaxUnavailable(), true, problems.at("spec.maxUnavailable"));
          AffinityChecks.selector(spec.getSelector(), problems.at("spec.selector"));
        }
      };

  static final Strategy<PriorityClass> PRIORITY_CLASS =
      new Strategy<>() {
        @Override
        public PriorityClass defaults(PriorityClass priority) {
          return priority.hasPreemptionPolicy()
              ? priority
              : priority.toBuilder().setPreemptionPolicy("PreemptLowerPriority").build();
        }

        @Override
        public void validate(PriorityClass priority, FieldErrors problems) {
          if (priority.getValue() > HIGHEST_USER_PRIORITY
              && !priority.getMetadata().getName().startsWith("system-")) {
            problems
                .at("value")
                .forbidden(
                    "maximum allowed value of a user defined priority is " + HIGHEST_USER_PRIORITY);
          }
          problems
              .at("preemptionPolicy")
              .oneOf(priority.getPreemptionPolicy(), "PreemptLowerPriority", "Never");
        }

        @Override
        public void validateChange(
            PriorityClass before, PriorityClass after, FieldErrors problems) {
          if (before.getValue() != after.getValue()) {
            problems.at("value").forbidden("may not be changed in an update.");
          }
          problems
              .at("preemptionPolicy")
              .immutable(before.getPreemptionPolicy(), after.getPreemptionPolicy());
        }

        @Override
        public boolean newGeneration(PriorityClass before, PriorityClass after) {
          return false;
        }
      };

  static final Strategy<Lease> LEASE =
      new Strategy<>() {
        @Override
        public void validate(Lease lease, FieldErrors problems) {
          LeaseSpec spec = lease.getSpec();
          problems.at("spec.leaseTransitions").notNegative(spec.getLeaseTransitions());
          if (spec.hasLeaseDurationSeconds() && spec.getLeaseDurationSeconds() <= 0) {
            problems
                .at("spec.leaseDurationSeconds")
                .invalid(spec.getLeaseDurationSeconds(), "must be greater than 0");
          }
        }
      };

  static final Strategy<Endpoints> ENDPOINTS =
      new Strategy<>() {
        @Override
        public Endpoints defaults(Endpoints endpoints) {
          Endpoints.Builder out = endpoints.toBuilder();
          out.getSubsetsBuilderList().stream()
              .flatMap(subset -> subset.getPortsBuilderList().stream())
              .filter(port -> port.getProtocol().isEmpty())
              .forEach(port -> port.setProtocol("TCP"));
          return out.build();
        }
      };

  static final Strategy<EndpointSlice> ENDPOINT_SLICE =
      new Strategy<>() {
        @Override
        public EndpointSlice defaults(EndpointSlice slice) {
          EndpointSlice.Builder out = slice.toBuilder();
          out.getPortsBuilderList()
              .forEach(
                  port ->
                      port.setName(port.hasName() ? port.getName() : "")
                          .setProtocol(port.hasProtocol() ? port.getProtocol() : "TCP"));
          return out.build();
        }

        @Override
        public void validate(EndpointSlice slice, FieldErrors problems) {
          problems.at("addressType").oneOf(slice.getAddressType(), "FQDN", "IPv4", "IPv6");
        }

        @Override
        public boolean newGeneration(EndpointSlice before, EndpointSlice after) {
          return Strategy.super.newGeneration(before, after)
              || !before.getMetadata().getLabelsMap().equals(after.getMetadata().getLabelsMap());
        }
      };

  static final Strategy<PodTemplate> POD_TEMPLATE =
      new Strategy<>() {
        @Override
        public PodTemplate defaults(PodTemplate template) {
          PodTemplate.Builder out = template.toBuilder();
          PodDefaults.fill(out.getTemplateBuilder().getSpecBuilder());
          return out.build();
        }

        @Override
        public void validate(PodTemplate template, FieldErrors problems) {
          PodChecks.spec(template.getTemplate().getSpec(), problems.at("template.spec"));
        }
      };

  static final Strategy<CronJob> CRON_JOB =
      new Strategy<>() {
        @Override
        public CronJob defaults(CronJob job) {
          CronJobSpec.Builder spec = job.getSpec().toBuilder();
          PodDefaults.fill(
              spec.getJobTemplateBuilder().getSpecBuilder().getTemplateBuilder().getSpecBuilder());
          if (spec.getConcurrencyPolicy().isEmpty()) {
            spec.setConcurrencyPolicy("Allow");
          }
          if (!spec.hasSuccessfulJobsHistoryLimit()) {
            spec.setSuccessfulJobsHistoryLimit(3);
          }
          if (!spec.hasFailedJobsHistoryLimit()) {
            spec.setFailedJobsHistoryLimit(1);
          }
          if (!spec.hasSuspend()) {
            spec.setSuspend(false);
          }
          return job.toBuilder().setSpec(spec).build();
        }

        @Override
        public void validate(CronJob job, FieldErrors problems) {
          if (job.getSpec().getSchedule().isEmpty()) {
            problems.at("spec.schedule").required("");
          }
          PodChecks.template(
              job.getSpec().getJobTemplate().getSpec().getTemplate(),
              problems.at("spec.jobTemplate.spec.template"),
              "OnFailure",
              "Never");
        }
      };

  private SmallRules() {}
}
