package io.hollowmark.apiserver.builtin;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.ReplicaSetSpec;
import io.hollowmark.k8s.apps.v1.ReplicaSetStatus;
import io.hollowmark.k8s.core.v1.ReplicationController;
import io.hollowmark.k8s.core.v1.ReplicationControllerSpec;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import java.util.Map;

/** ReplicaSets, and the ReplicationControllers that they replaced. */
final class ReplicaRules {
  static final Strategy<ReplicaSet> SET =
      new Strategy<>() {
        @Override
        public ReplicaSet defaults(ReplicaSet set) {
          ReplicaSet.Builder out = set.toBuilder();
          PodDefaults.fill(out.getSpecBuilder().getTemplateBuilder().getSpecBuilder());
          if (!set.getSpec().hasReplicas()) {
            out.getSpecBuilder().setReplicas(1);
          }
          return out.build();
        }

        @Override
        public void validate(ReplicaSet set, FieldErrors problems) {
          ReplicaSetSpec spec = set.getSpec();
          problems.at("spec.replicas").notNegative(spec.getReplicas());
          problems.at("spec.minReadySeconds").notNegative(spec.getMinReadySeconds());
          PodChecks.workload(
              spec.hasSelector() ? spec.getSelector() : null,
              spec.getTemplate(),
              problems.at("spec"),
              "Always");
        }

        @Override
        public void validateStatus(ReplicaSet object, FieldErrors problems) {
          ReplicaSetStatus status = object.getStatus();
          StatusChecks.counts(status, problems.at("status"));
          StatusChecks.replicas(status, problems.at("status"));
        }

        @Override
        public void validateChange(ReplicaSet before, ReplicaSet after, FieldErrors problems) {
          problems
              .at("spec.selector")
              .immutable(before.getSpec().getSelector(), after.getSpec().getSelector());
        }
      };

  static final Strategy<ReplicationController> CONTROLLER =
      new Strategy<>() {
        @Override
        public ReplicationController defaults(ReplicationController controller) {
          ReplicationController.Builder out = controller.toBuilder();
          ReplicationControllerSpec.Builder spec = out.getSpecBuilder();
          Map<String, String> labels = spec.getTemplate().getMetadata().getLabelsMap();
          PodDefaults.fill(spec.getTemplateBuilder().getSpecBuilder());
          if (!spec.hasReplicas()) {
            spec.setReplicas(1);
          }
          if (spec.getSelectorCount() == 0) {
            spec.putAllSelector(labels);
          }
          if (controller.getMetadata().getLabelsCount() == 0) {
            out.getMetadataBuilder().putAllLabels(labels);
          }
          return out.build();
        }

        @Override
        public void validate(ReplicationController controller, FieldErrors problems) {
          ReplicationControllerSpec spec = controller.getSpec();
          problems.at("spec.replicas").notNegative(spec.getReplicas());
          PodChecks.workload(
              LabelSelector.newBuilder().putAllMatchLabels(spec.getSelectorMap()).build(),
              spec.getTemplate(),
              problems.at("spec"),
              "Always");
        }
      };

  private ReplicaRules() {}
}
