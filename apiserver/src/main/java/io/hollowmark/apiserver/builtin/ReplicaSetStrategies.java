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
final class ReplicaSetStrategies {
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
        public void validate(ReplicaSet set, FieldErrors errors) {
          ReplicaSetSpec spec = set.getSpec();
          errors.at("spec.replicas").notNegative(spec.getReplicas());
          errors.at("spec.minReadySeconds").notNegative(spec.getMinReadySeconds());
          PodValidation.workload(
              spec.hasSelector() ? spec.getSelector() : null,
              spec.getTemplate(),
              errors.at("spec"),
              "Always");
        }

        @Override
        public void validateStatus(ReplicaSet object, FieldErrors errors) {
          ReplicaSetStatus status = object.getStatus();
          StatusValidation.counts(status, errors.at("status"));
          StatusValidation.replicas(status, errors.at("status"));
        }

        @Override
        public void validateUpdate(ReplicaSet before, ReplicaSet after, FieldErrors errors) {
          errors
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
        public void validate(ReplicationController controller, FieldErrors errors) {
          ReplicationControllerSpec spec = controller.getSpec();
          errors.at("spec.replicas").notNegative(spec.getReplicas());
          PodValidation.workload(
              LabelSelector.newBuilder().putAllMatchLabels(spec.getSelectorMap()).build(),
              spec.getTemplate(),
              errors.at("spec"),
              "Always");
        }
      };

  private ReplicaSetStrategies() {}
}
