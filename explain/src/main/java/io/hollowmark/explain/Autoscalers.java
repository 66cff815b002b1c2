package io.hollowmark.explain;

import com.google.common.primitives.Ints;
import com.google.protobuf.Message;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.autoscaling.v2.HorizontalPodAutoscaler;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** An autoscaler fights a manifest, or cannot tell its target's pods from another's. */
final class Autoscalers {
  private Autoscalers() {}

  static List<Finding> find(IndexedSnapshot cluster, Predicate<Ref> chosen) {
    List<Finding> findings = new ArrayList<>();
    for (HorizontalPodAutoscaler scaler : cluster.snapshot().all(Kinds.HORIZONTAL_POD_AUTOSCALER)) {
      Ref own = Ref.of(Kinds.HORIZONTAL_POD_AUTOSCALER, scaler.getMetadata());
      Ref target =
          new Ref(
              scaler.getSpec().getScaleTargetRef().getKind(),
              own.namespace(),
              scaler.getSpec().getScaleTargetRef().getName());
      if (chosen.test(target) || chosen.test(own)) {
        RolloutStatus.KINDS.stream()
            .filter(target::is)
            .<Message>flatMap(
                kind -> cluster.snapshot().find(kind, target.namespace(), target.name()).stream())
            .findFirst()
            .flatMap(object -> ambiguous(scaler).or(() -> conflict(scaler, object)))
            .ifPresent(cause -> findings.add(cause.of(target, 0)));
      }
    }
    return findings;
  }

  private static Optional<Cause> ambiguous(HorizontalPodAutoscaler scaler) {
    return scaler.getStatus().getConditionsList().stream()
        .filter(
            each ->
                each.getReason().equals("AmbiguousSelector") && each.getStatus().equals("False"))
        .findFirst()
        .map(
            condition ->
                new Cause(
                    Rivals.OVERLAP,
                    "The autoscaler "
                        + scaler.getMetadata().getName()
                        + " has stopped: "
                        + condition.getMessage(),
                    "Keep one autoscaler for each workload, and give workloads selectors that do not match each other's pods."));
  }

  /**
   * A manifest's number that is within the bounds, and that nobody has just applied, does no harm.
   */
  private static Optional<Cause> conflict(HorizontalPodAutoscaler scaler, Message object) {
    Integer stated =
        Ints.tryParse(
            ObjectMetas.of(object)
                .getAnnotationsOrDefault(Snapshot.APPLIED_REPLICAS_ANNOTATION, ""));
    int now = RolloutStatus.of(object).orElseThrow().wanted();
    int min = scaler.getSpec().hasMinReplicas() ? scaler.getSpec().getMinReplicas() : 1;
    int max = scaler.getSpec().getMaxReplicas();
    int desired = scaler.getStatus().getDesiredReplicas();
    if (stated == null
        || now == 0
        || (stated >= min && stated <= max && (stated != now || desired == 0 || desired == now))) {
      return Optional.empty();
    }
    return Optional.of(
        new Cause(
            "autoscaler-conflict",
            "Its manifest sets replicas to %d, but the HorizontalPodAutoscaler %s keeps it between %d and %d%s. It has %d now. Each apply undoes the autoscaler's work."
                .formatted(
                    stated,
                    scaler.getMetadata().getName(),
                    min,
                    max,
                    desired == 0 ? "" : " and wants " + desired,
                    now),
            "Take replicas out of the manifest. Take it out of the last applied one first (kubectl apply edit-last-applied), or the next apply scales to 1."));
  }
}
