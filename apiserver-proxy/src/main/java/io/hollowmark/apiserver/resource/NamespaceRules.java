package io.hollowmark.apiserver.resource;

import io.hollowmark.k8s.core.v1.Namespace;

/** A Namespace stays until its controller has emptied it. */
final class NamespaceRules implements Rules<Namespace> {
  @Override
  public Namespace created(Namespace namespace) {
    Namespace.Builder out = namespace.toBuilder();
    out.getMetadataBuilder()
        .putLabels("kubernetes.io/metadata.name", namespace.getMetadata().getName());
    out.getSpecBuilder().clearFinalizers().addFinalizers("kubernetes");
    out.getStatusBuilder().setPhase("Active");
    return out.build();
  }

  @Override
  public Namespace terminating(Namespace namespace) {
    return namespace.toBuilder()
        .setStatus(namespace.getStatus().toBuilder().setPhase("Terminating"))
        .build();
  }

  @Override
  public boolean held(Namespace namespace) {
    return namespace.getSpec().getFinalizersCount() + namespace.getMetadata().getFinalizersCount()
        > 0;
  }
}
