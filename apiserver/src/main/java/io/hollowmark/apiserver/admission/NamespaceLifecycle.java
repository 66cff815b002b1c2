package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;

/** Refuses a new object in a namespace that does not exist, or is being deleted. */
public final class NamespaceLifecycle implements AdmissionPlugin {
  private final WatchCaches caches;

  public NamespaceLifecycle(WatchCaches caches) {
    this.caches = caches;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.operation() == Operation.CREATE && request.kind().namespaced();
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    String name = request.namespace();
    Entry namespace = caches.of(Kinds.NAMESPACE.resource()).get(name);
    if (namespace == null) {
      throw StatusErrors.notFound(Kinds.NAMESPACE, name);
    }
    if ("Terminating".equals(namespace.selectable().fields().get("status.phase"))) {
      throw request.forbidden(
          "unable to create new content in namespace " + name + " because it is being terminated",
          StatusCause.newBuilder()
              .setReason("NamespaceTerminating")
              .setMessage("namespace " + name + " is being terminated")
              .setField("metadata.namespace")
              .build());
    }
    return succeededFuture(request.object());
  }
}
