package io.hollowmark.controllers.namespace;

import com.google.protobuf.Message;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.InformerTransforms;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import java.util.function.UnaryOperator;

/**
 * Keeps the default service account and the cluster's root certificate in every active namespace.
 */
public final class NamespaceDefaults {
  private static final String ACCOUNT = "default";
  private static final String CERTIFICATE = "kube-root-ca.crt";

  private NamespaceDefaults() {}

  public static void serviceAccounts(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    keep(Kinds.SERVICE_ACCOUNT, ACCOUNT, UnaryOperator.identity(), informers, queues, client);
  }

  public static void rootCertificates(
      String pem, InformerFactory informers, WorkQueues queues, ControllerClient client) {
    informers.add(
        Kinds.CONFIG_MAP,
        Query.ALL,
        map ->
            map.getMetadata().getName().equals(CERTIFICATE)
                ? InformerFactory.withoutManagedFields(map)
                : InformerTransforms.metadata(Kinds.CONFIG_MAP, map));
    keep(
        Kinds.CONFIG_MAP,
        CERTIFICATE,
        map -> map.toBuilder().clearData().putData("ca.crt", pem).build(),
        informers,
        queues,
        client);
  }

  private static <T extends Message> void keep(
      Kind<T> kind,
      String name,
      UnaryOperator<T> right,
      InformerFactory informers,
      WorkQueues queues,
      ControllerClient client) {
    Informer<T> objects = informers.of(kind);
    WorkQueue queue =
        queues.forEach(
            QueueOptions.of(kind.plural(), 1),
            informers.of(Kinds.NAMESPACE),
            namespace -> {
              if (namespace.getMetadata().hasDeletionTimestamp()) {
                return Future.succeededFuture();
              }
              T found = objects.get(ObjectMetas.key(namespace.getMetadata().getName(), name));
              return found == null
                  ? client.create(
                      kind,
                      right.apply(
                          ObjectMetas.with(
                              kind.prototype(),
                              ObjectMetas.named(namespace.getMetadata().getName(), name))))
                  : client.patch(kind, found, right.apply(found));
            });
    objects.listen(
        (before, after) -> {
          if (before != null && ObjectMetas.of(before).getName().equals(name)) {
            queue.add(ObjectMetas.of(before).getNamespace());
          }
        });
  }
}
