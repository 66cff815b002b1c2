package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Comparator.comparingLong;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.networking.v1.Ingress;
import io.hollowmark.k8s.networking.v1.IngressClass;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;

/** Gives a new Ingress that names no class the newest default one. */
public final class DefaultIngressClass implements AdmissionPlugin {
  private final WatchCaches caches;

  public DefaultIngressClass(WatchCaches caches) {
    this.caches = caches;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.CREATE, Kinds.INGRESS)
        && !((Ingress) request.object()).getSpec().hasIngressClassName()
        && !ObjectMetas.of(request.object()).containsAnnotations("kubernetes.io/ingress.class");
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    Ingress.Builder ingress = ((Ingress) request.object()).toBuilder();
    caches
        .all(Kinds.INGRESS_CLASS, "")
        .map(IngressClass::getMetadata)
        .filter(
            each ->
                each.getAnnotationsOrDefault("ingressclass.kubernetes.io/is-default-class", "")
                    .equals("true"))
        .max(comparingLong(each -> each.getCreationTimestamp().getSeconds()))
        .ifPresent(newest -> ingress.getSpecBuilder().setIngressClassName(newest.getName()));
    return succeededFuture(ingress.build());
  }
}
