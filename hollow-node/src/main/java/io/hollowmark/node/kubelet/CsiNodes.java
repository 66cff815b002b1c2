package io.hollowmark.node.kubelet;

import static io.hollowmark.runtime.Future.succeededFuture;
import static java.util.stream.Collectors.joining;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.storage.v1.CSINode;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.Future;
import java.util.Map;
import java.util.stream.Stream;

/** Writes the CSINode that a kubelet without CSI drivers has. */
final class CsiNodes {
  private static final String MIGRATED_PLUGINS =
      Stream.of(
              "aws-ebs",
              "azure-disk",
              "azure-file",
              "cinder",
              "gce-pd",
              "portworx-volume",
              "vsphere-volume")
          .map(plugin -> "kubernetes.io/" + plugin)
          .collect(joining(","));

  private CsiNodes() {}

  /**
   * Makes the Node the owner of its CSINode.
   *
   * @param found the default instance if there is no CSINode yet
   */
  static Future<Void> adopt(
      ApiClient client, CSINode found, Node node, Map<String, String> labels) {
    OwnerReference owner = ObjectMetas.ownerReference(Kinds.NODE, node.getMetadata()).build();
    if (found.getMetadata().getOwnerReferencesList().stream()
        .anyMatch(each -> each.getUid().equals(owner.getUid()))) {
      return succeededFuture();
    }
    CSINode.Builder desired = found.toBuilder();
    desired
        .getMetadataBuilder()
        .setName(node.getMetadata().getName())
        .putAllLabels(labels)
        .putAnnotations("storage.alpha.kubernetes.io/migrated-plugins", MIGRATED_PLUGINS)
        .clearOwnerReferences()
        .addOwnerReferences(owner);
    // The garbage collector may delete an earlier Node's CSINode at any moment.
    return found.hasMetadata()
        ? client
            .update(Kinds.CSI_NODE, desired.build())
            .<Void>mapEmpty()
            .recover(ApiException.ignoring(404, 409))
        : client
            .create(Kinds.CSI_NODE, desired.build())
            .<Void>mapEmpty()
            .recover(ApiException.ignoring(409));
  }
}
