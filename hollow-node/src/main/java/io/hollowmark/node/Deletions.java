package io.hollowmark.node;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.node.kubelet.NodeOwnership;
import io.hollowmark.runtime.loop.Future;

/** Deletes objects with retries, and counts one that is already gone as deleted. */
final class Deletions {
  static final String NODE_LEASES = "kube-node-lease";

  private Deletions() {}

  /**
   * Deletes a hollow Node and what it owns, without waiting for a garbage collector. A Node of that
   * name that is not the fleet's stays.
   */
  static Future<Void> deleteNode(
      ApiClient client, NodeOwnership ownership, String name, boolean numa) {
    return Retries.patiently(client.loop(), () -> client.get(Kinds.NODE, "", name))
        .compose(
            node ->
                ownership.refusal(node).isEmpty()
                    ? deleteNode(client, node.getMetadata(), numa)
                    : succeededFuture(),
            ApiException.ignoring(404));
  }

  /** The Node goes last, so that a second try finds what an interrupted one has left. */
  static Future<Void> deleteNode(ApiClient client, ObjectMeta node, boolean numa) {
    ObjectMeta namesake = ObjectMetas.named("", node.getName());
    return Future.all(
            delete(client, Kinds.LEASE, ObjectMetas.named(NODE_LEASES, node.getName()), false),
            delete(client, Kinds.CSI_NODE, namesake, false),
            numa ? delete(client, NumaTopology.KIND, namesake, false) : succeededFuture())
        .compose(gone -> delete(client, Kinds.NODE, node, false));
  }

  static Future<Void> delete(ApiClient client, Kind<?> kind, ObjectMeta object, boolean atOnce) {
    DeleteOptions.Builder options = DeleteOptions.newBuilder().setPropagationPolicy("Background");
    if (atOnce) {
      options.setGracePeriodSeconds(0);
    }
    return Retries.patiently(client.loop(), () -> client.delete(kind, object, options))
        .recover(ApiException.ignoring(404, 409));
  }
}
