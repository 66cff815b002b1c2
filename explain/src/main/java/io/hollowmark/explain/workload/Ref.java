package io.hollowmark.explain.workload;

import com.google.common.base.Ascii;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;

/** Names an object as findings do: {@code daemonset/NAMESPACE/NAME}, or {@code node/NAME}. */
public record Ref(String kind, String namespace, String name) {
  public static Ref of(Kind<?> kind, ObjectMeta object) {
    return new Ref(kind.name(), kind.namespaced() ? object.getNamespace() : "", object.getName());
  }

  /**
   * The workload that a pod belongs to, seen from the pod alone: a Deployment rather than its
   * ReplicaSet, and the pod itself if it has no controller.
   */
  public static Ref ownerOf(Pod pod) {
    ObjectMeta meta = pod.getMetadata();
    OwnerReference owner =
        ObjectMetas.controller(meta)
            .filter(reference -> !reference.getKind().equals("Node"))
            .orElse(null);
    if (owner == null) {
      return of(Kinds.POD, meta);
    }
    String hash = "-" + meta.getLabelsOrDefault("pod-template-hash", "");
    return owner.getKind().equals("ReplicaSet") && owner.getName().endsWith(hash)
        ? new Ref(
            "Deployment",
            meta.getNamespace(),
            owner.getName().substring(0, owner.getName().length() - hash.length()))
        : new Ref(owner.getKind(), meta.getNamespace(), owner.getName());
  }

  public boolean is(Kind<?> other) {
    return kind.equals(other.name());
  }

  @Override
  public String toString() {
    return Ascii.toLowerCase(kind) + "/" + ObjectMetas.key(namespace, name);
  }
}
