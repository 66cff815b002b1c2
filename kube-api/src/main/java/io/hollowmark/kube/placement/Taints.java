package io.hollowmark.kube.placement;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.k8s.core.v1.Toleration;
import java.util.List;
import java.util.Optional;

/** Matches tolerations against taints. */
public final class Taints {
  public static final String NO_SCHEDULE = "NoSchedule";
  public static final String NO_EXECUTE = "NoExecute";
  public static final String NOT_READY = "node.kubernetes.io/not-ready";
  public static final String UNREACHABLE = "node.kubernetes.io/unreachable";
  public static final String UNSCHEDULABLE = "node.kubernetes.io/unschedulable";

  private Taints() {}

  public static boolean tolerates(Toleration toleration, Taint taint) {
    return (toleration.getEffect().isEmpty() || toleration.getEffect().equals(taint.getEffect()))
        && (toleration.getKey().isEmpty() || toleration.getKey().equals(taint.getKey()))
        && (toleration.getOperator().equals("Exists")
            || toleration.getValue().equals(taint.getValue()));
  }

  public static boolean tolerated(List<Toleration> tolerations, Taint taint) {
    for (Toleration toleration : tolerations) {
      if (tolerates(toleration, taint)) {
        return true;
      }
    }
    return false;
  }

  /** The first taint that keeps a new pod off the node. */
  public static Optional<Taint> barring(Node node, List<Toleration> tolerations) {
    return untolerated(node, tolerations, true);
  }

  /** The first taint that also drives a running pod away. */
  public static Optional<Taint> evicting(Node node, List<Toleration> tolerations) {
    return untolerated(node, tolerations, false);
  }

  /** As kubectl writes it: {@code key=value:Effect}. */
  public static String describe(Taint taint) {
    return taint.getKey()
        + (taint.getValue().isEmpty() ? "" : "=" + taint.getValue())
        + ":"
        + taint.getEffect();
  }

  private static Optional<Taint> untolerated(
      Node node, List<Toleration> tolerations, boolean noScheduleToo) {
    for (Taint taint : node.getSpec().getTaintsList()) {
      boolean counts =
          taint.getEffect().equals(NO_EXECUTE)
              || (noScheduleToo && taint.getEffect().equals(NO_SCHEDULE));
      if (counts && !tolerated(tolerations, taint)) {
        return Optional.of(taint);
      }
    }
    return Optional.empty();
  }
}
