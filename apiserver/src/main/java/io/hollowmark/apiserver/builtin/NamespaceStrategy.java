package io.hollowmark.apiserver.builtin;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.Set;

/**
 * A deleted namespace stays, Terminating, until its controller has emptied it and cleared the
 * finalizers of its spec.
 */
final class NamespaceStrategy implements Strategy<Namespace> {
  private static final String CONTROLLER = "kubernetes";
  private static final Set<String> IMMORTAL =
      ImmutableSet.of("default", "kube-system", "kube-public");

  @Override
  public Namespace prepareForCreate(Namespace namespace) {
    Namespace.Builder out = labelled(namespace);
    out.getStatusBuilder().setPhase("Active");
    if (!namespace.getSpec().getFinalizersList().contains(CONTROLLER)) {
      out.getSpecBuilder().addFinalizers(CONTROLLER);
    }
    return out.build();
  }

  @Override
  public Namespace prepareForUpdate(Namespace before, Namespace after) {
    return labelled(after).setSpec(before.getSpec()).build();
  }

  @Override
  public Namespace prepareForStatusUpdate(Namespace before, Namespace after) {
    Namespace.Builder out = labelled(after);
    out.getStatusBuilder().setPhase(before.getStatus().getPhase());
    return out.build();
  }

  @Override
  public Namespace prepareForDelete(Namespace namespace) {
    String name = namespace.getMetadata().getName();
    if (IMMORTAL.contains(name)) {
      throw StatusErrors.forbidden(Kinds.NAMESPACE, name, "this namespace may not be deleted");
    }
    Namespace.Builder out = namespace.toBuilder();
    out.getMetadataBuilder().clearDeletionGracePeriodSeconds();
    out.getStatusBuilder().setPhase("Terminating");
    return out.build();
  }

  @Override
  public boolean hasFinalizers(Namespace namespace) {
    return namespace.getSpec().getFinalizersCount() > 0 || Strategy.super.hasFinalizers(namespace);
  }

  private static Namespace.Builder labelled(Namespace namespace) {
    return ObjectMetas.edit(
        namespace,
        metadata -> metadata.putLabels("kubernetes.io/metadata.name", metadata.getName()))
        .toBuilder();
  }
}
