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
import io.hollowmark.kube.time.CronSchedule;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** The kinds that have only a few defaults or checks. */
final class SimpleStrategies {
  private static final int HIGHEST_USER_PRIORITY = 1_000_000_000;

  static final Strategy<PodDisruptionBudget> BUDGET =
      new Strategy<>() {
        @Override
        public void validate(PodDisruptionBudget budget, FieldErrors errors) {
          PodDisruptionBudgetSpec spec = budget.getSpec();
          if (spec.hasMinAvailable() && spec.hasMaxUnavailable()) {
            errors.at("spec").invalid(spec, "minAvailable and maxUnavailable cannot be both set");
          }
          PodValidation.countOrPercent(
              spec.getMinAvailable(), true, errors.at("spec.minAvailable"));
          PodValidation.countOrPercent(
              spec.getMaxUnavailable(), true, errors.at("spec.maxUnavailable"));
          AffinityValidation.selector(spec.getSelector(), errors.at("spec.selector"));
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
        public void validate(PriorityClass priority, FieldErrors errors) {
          if (priority.getValue() > HIGHEST_USER_PRIORITY
              && !priority.getMetadata().getName().startsWith("system-")) {
            errors
                .at("value")
                .forbidden(
                    "maximum allowed value of a user defined priority is " + HIGHEST_USER_PRIORITY);
          }
          errors
              .at("preemptionPolicy")
              .oneOf(priority.getPreemptionPolicy(), "PreemptLowerPriority", "Never");
        }

        @Override
        public void validateUpdate(PriorityClass before, PriorityClass after, FieldErrors errors) {
          if (before.getValue() != after.getValue()) {
            errors.at("value").forbidden("may not be changed in an update.");
          }
          errors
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
        public void validate(Lease lease, FieldErrors errors) {
          LeaseSpec spec = lease.getSpec();
          errors.at("spec.leaseTransitions").notNegative(spec.getLeaseTransitions());
          if (spec.hasLeaseDurationSeconds() && spec.getLeaseDurationSeconds() <= 0) {
            errors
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
        public void validate(EndpointSlice slice, FieldErrors errors) {
          errors.at("addressType").oneOf(slice.getAddressType(), "FQDN", "IPv4", "IPv6");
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
        public void validate(PodTemplate template, FieldErrors errors) {
          PodValidation.spec(template.getTemplate().getSpec(), errors.at("template.spec"));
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
        public void validate(CronJob job, FieldErrors errors) {
          if (job.getSpec().getSchedule().isEmpty()) {
            errors.at("spec.schedule").required("");
          } else {
            try {
              new CronSchedule(job.getSpec().getSchedule(), ZoneOffset.UTC);
            } catch (IllegalArgumentException e) {
              errors
                  .at("spec.schedule")
                  .invalid(job.getSpec().getSchedule(), String.valueOf(e.getMessage()));
            }
          }
          String zone = job.getSpec().getTimeZone();
          if (job.getSpec().hasTimeZone() && !ZoneId.getAvailableZoneIds().contains(zone)) {
            errors.at("spec.timeZone").invalid(zone, "unknown time zone " + zone);
          }
          PodValidation.template(
              job.getSpec().getJobTemplate().getSpec().getTemplate(),
              errors.at("spec.jobTemplate.spec.template"),
              "OnFailure",
              "Never");
        }
      };

  private SimpleStrategies() {}
}
