package io.hollowmark.node.kubelet;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Ints;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.storage.v1.CSINode;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.runtime.loop.Future;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Writes the CSINode of a kubelet. It has a driver for each attach limit among the node's
 * resources.
 */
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

  private static final String ATTACH_LIMIT = "attachable-volumes-csi-";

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
    new TreeMap<>(node.getStatus().getAllocatableMap())
        .forEach(
            (resource, count) -> {
              if (resource.startsWith(ATTACH_LIMIT) && found.getSpec().getDriversCount() == 0) {
                desired
                    .getSpecBuilder()
                    .addDriversBuilder()
                    .setName(resource.substring(ATTACH_LIMIT.length()))
                    .setNodeID(node.getMetadata().getName())
                    .getAllocatableBuilder()
                    .setCount(Ints.saturatedCast(Quantities.units(count)));
              }
            });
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
