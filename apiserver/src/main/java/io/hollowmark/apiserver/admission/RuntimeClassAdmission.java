package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.node.v1.RuntimeClass;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;

/** Gives a new pod the overhead, node selector and tolerations of its RuntimeClass. */
public final class RuntimeClassAdmission implements AdmissionPlugin {
  private final WatchCaches caches;

  public RuntimeClassAdmission(WatchCaches caches) {
    this.caches = caches;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.CREATE, Kinds.POD)
        && ((Pod) request.object()).getSpec().hasRuntimeClassName();
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    Pod pod = (Pod) request.object();
    PodSpec.Builder spec = pod.getSpec().toBuilder();
    RuntimeClass runtime = caches.find(Kinds.RUNTIME_CLASS, "", spec.getRuntimeClassName());
    if (runtime == null) {
      throw request.forbidden(
          "pod rejected: RuntimeClass \"" + spec.getRuntimeClassName() + "\" not found");
    }
    if (spec.getOverheadCount() > 0
        && !spec.getOverheadMap().equals(runtime.getOverhead().getPodFixedMap())) {
      throw request.forbidden(
          "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
    }
    spec.putAllOverhead(runtime.getOverhead().getPodFixedMap());
    runtime
        .getScheduling()
        .getNodeSelectorMap()
        .forEach(
            (key, value) -> {
              if (!spec.getNodeSelectorOrDefault(key, value).equals(value)) {
                throw request.forbidden(
                    "conflict: runtimeClass.scheduling.nodeSelector["
                        + key
                        + "] = "
                        + value
                        + "; pod.spec.nodeSelector["
                        + key
                        + "] = "
                        + spec.getNodeSelectorOrThrow(key));
              }
              spec.putNodeSelector(key, value);
            });
    runtime.getScheduling().getTolerationsList().stream()
        .filter(each -> !pod.getSpec().getTolerationsList().contains(each))
        .forEach(spec::addTolerations);
    return succeededFuture(pod.toBuilder().setSpec(spec).build());
  }
}
