package io.hollowmark.explain;

import com.google.common.math.IntMath;
import com.google.protobuf.Message;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.RollingUpdateDaemonSet;
import io.hollowmark.k8s.apps.v1.RollingUpdateDeployment;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.intstr.IntOrString;
import io.hollowmark.kube.object.IntOrPercent;
import java.math.RoundingMode;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How many pods a workload may add and take down while it replaces them, with the API server's
 * defaults filled in.
 */
public record UpdateStrategy(int maxSurge, int maxUnavailable) {
  private static final IntOrString QUARTER = IntOrPercent.of("25%");

  /** Empty for a kind that does not replace its pods. */
  public static Optional<UpdateStrategy> of(@Nullable Message workload, int replicas) {
    if (workload instanceof DaemonSet set) {
      RollingUpdateDaemonSet rolling = set.getSpec().getUpdateStrategy().getRollingUpdate();
      int surge = IntOrPercent.resolve(rolling.getMaxSurge(), replicas, RoundingMode.UP);
      return Optional.of(
          new UpdateStrategy(
              surge,
              surge > 0
                  ? 0
                  : Math.max(
                      1,
                      IntOrPercent.resolve(
                          rolling.getMaxUnavailable(), replicas, RoundingMode.UP))));
    }
    if (workload instanceof Deployment deployment) {
      if (deployment.getSpec().getStrategy().getType().equals("Recreate")) {
        return Optional.of(new UpdateStrategy(0, Math.max(1, replicas)));
      }
      RollingUpdateDeployment rolling = deployment.getSpec().getStrategy().getRollingUpdate();
      int surge =
          IntOrPercent.resolve(
              rolling.hasMaxSurge() ? rolling.getMaxSurge() : QUARTER, replicas, RoundingMode.UP);
      int unavailable =
          IntOrPercent.resolve(
              rolling.hasMaxUnavailable() ? rolling.getMaxUnavailable() : QUARTER,
              replicas,
              RoundingMode.DOWN);
      return Optional.of(new UpdateStrategy(surge, Math.max(surge > 0 ? 0 : 1, unavailable)));
    }
    if (workload instanceof StatefulSet set) {
      return Optional.of(
          new UpdateStrategy(
              0,
              Math.max(
                  1,
                  IntOrPercent.resolve(
                      set.getSpec().getUpdateStrategy().getRollingUpdate().getMaxUnavailable(),
                      replicas,
                      RoundingMode.DOWN))));
    }
    return Optional.empty();
  }

  /** How many pods are replaced at a time. */
  public int batch() {
    return IntMath.saturatedAdd(maxSurge, maxUnavailable);
  }

  /** Such as {@code maxUnavailable 1}, with a percentage worked out. */
  public String describe() {
    return maxSurge <= 0
        ? "maxUnavailable " + maxUnavailable
        : "maxSurge " + maxSurge + " and maxUnavailable " + maxUnavailable;
  }

  /** The fields that set {@link #batch}. */
  String fields() {
    return maxSurge <= 0
        ? "maxUnavailable"
        : maxUnavailable == 0 ? "maxSurge" : "maxSurge plus maxUnavailable";
  }
}
