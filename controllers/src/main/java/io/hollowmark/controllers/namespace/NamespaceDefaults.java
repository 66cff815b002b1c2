package io.hollowmark.controllers.namespace;

import com.google.protobuf.Message;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.CachedParts;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Future;
import java.util.function.UnaryOperator;

/**
 * Keeps the default service account and the cluster's root certificate in every active namespace.
 */
public final class NamespaceDefaults {
  private static final String ACCOUNT = "default";
  private static final String CERTIFICATE = "kube-root-ca.crt";

  private NamespaceDefaults() {}

  public static void serviceAccounts(InformerFactory caches, WorkQueues queues, Writer writer) {
    keep(Kinds.SERVICE_ACCOUNT, ACCOUNT, UnaryOperator.identity(), caches, queues, writer);
  }

  public static void rootCertificates(
      String pem, InformerFactory caches, WorkQueues queues, Writer writer) {
    caches.add(
        Kinds.CONFIG_MAP,
        Query.ALL,
        map ->
            map.getMetadata().getName().equals(CERTIFICATE)
                ? InformerFactory.withoutManagedFields(map)
                : CachedParts.metadata(Kinds.CONFIG_MAP, map));
    keep(
        Kinds.CONFIG_MAP,
        CERTIFICATE,
        map -> map.toBuilder().clearData().putData("ca.crt", pem).build(),
        caches,
        queues,
        writer);
  }

  private static <T extends Message> void keep(
      Kind<T> kind,
      String name,
      UnaryOperator<T> right,
      InformerFactory caches,
      WorkQueues queues,
      Writer writer) {
    Informer<T> objects = caches.of(kind);
    WorkQueue queue =
        queues.forEach(
            kind.plural(),
            caches.of(Kinds.NAMESPACE),
            namespace -> {
              if (namespace.getMetadata().hasDeletionTimestamp()) {
                return Future.succeededFuture();
              }
              T found = objects.get(ObjectMetas.key(namespace.getMetadata().getName(), name));
              return found == null
                  ? writer.create(
                      kind,
                      right.apply(
                          ObjectMetas.with(
                              kind.prototype(),
                              ObjectMetas.named(namespace.getMetadata().getName(), name))))
                  : writer.patch(kind, found, right.apply(found));
            });
    objects.listen(
        (before, after) -> {
          if (before != null && ObjectMetas.of(before).getName().equals(name)) {
            queue.add(ObjectMetas.of(before).getNamespace());
          }
        });
  }
}
