package io.hollowmark.apiserver.resource;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Pods;
import java.util.Map;

/** A pod starts Pending, and once bound is deleted gracefully. */
final class PodRules implements Rules<Pod> {
  static void defaults(PodSpec.Builder spec) {
    if (spec.getRestartPolicy().isEmpty()) {
      spec.setRestartPolicy("Always");
    }
    if (spec.getSchedulerName().isEmpty()) {
      spec.setSchedulerName("default-scheduler");
    }
    if (!spec.hasTerminationGracePeriodSeconds()) {
      spec.setTerminationGracePeriodSeconds(30);
    }
  }

  @Override
  public Pod created(Pod pod) {
    Pod.Builder out = pod.toBuilder().setStatus(PodStatus.newBuilder().setPhase("Pending"));
    defaults(out.getSpecBuilder());
    return out.build();
  }

  @Override
  public void fields(Pod pod, Map<String, String> into) {
    into.put("spec.nodeName", pod.getSpec().getNodeName());
    into.put("status.phase", pod.getStatus().getPhase());
  }

  @Override
  public long gracePeriod(Pod pod, DeleteOptions options) {
    if (pod.getSpec().getNodeName().isEmpty() || Pods.finished(pod)) {
      return 0;
    }
    return options.hasGracePeriodSeconds()
        ? options.getGracePeriodSeconds()
        : pod.getSpec().getTerminationGracePeriodSeconds();
  }
}
