package io.hollowmark.apiserver.authorization.node;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.EnvFromSource;
import io.hollowmark.k8s.core.v1.EnvVar;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.core.v1.VolumeProjection;
import io.hollowmark.k8s.core.v1.VolumeSource;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the objects that a pod's spec names. */
public final class PodReferences {
  /** An object of the pod's namespace. */
  public record Reference(Kind<?> kind, String name) {}

  private final Set<Reference> found = new LinkedHashSet<>();

  private PodReferences() {}

  public static ImmutableSet<Reference> of(Pod pod) {
    PodReferences references = new PodReferences();
    PodSpec spec = pod.getSpec();
    references.add(Kinds.SERVICE_ACCOUNT, spec.getServiceAccountName());
    spec.getImagePullSecretsList()
        .forEach(secret -> references.add(Kinds.SECRET, secret.getName()));
    Iterables.concat(spec.getInitContainersList(), spec.getContainersList())
        .forEach(references::addContainer);
    spec.getVolumesList().forEach(volume -> references.addVolume(pod, volume));
    return ImmutableSet.copyOf(references.found);
  }

  private void addContainer(Container container) {
    for (EnvFromSource source : container.getEnvFromList()) {
      add(Kinds.SECRET, source.getSecretRef().getLocalObjectReference().getName());
      add(Kinds.CONFIG_MAP, source.getConfigMapRef().getLocalObjectReference().getName());
    }
    for (EnvVar variable : container.getEnvList()) {
      add(
          Kinds.SECRET,
          variable.getValueFrom().getSecretKeyRef().getLocalObjectReference().getName());
      add(
          Kinds.CONFIG_MAP,
          variable.getValueFrom().getConfigMapKeyRef().getLocalObjectReference().getName());
    }
  }

  private void addVolume(Pod pod, Volume volume) {
    VolumeSource source = volume.getVolumeSource();
    add(Kinds.CONFIG_MAP, source.getConfigMap().getLocalObjectReference().getName());
    add(
        Kinds.PERSISTENT_VOLUME_CLAIM,
        source.hasEphemeral()
            ? pod.getMetadata().getName() + "-" + volume.getName()
            : source.getPersistentVolumeClaim().getClaimName());
    for (VolumeProjection part : source.getProjected().getSourcesList()) {
      add(Kinds.SECRET, part.getSecret().getLocalObjectReference().getName());
      add(Kinds.CONFIG_MAP, part.getConfigMap().getLocalObjectReference().getName());
    }
    Stream.of(
            source.getSecret().getSecretName(),
            source.getAzureFile().getSecretName(),
            source.getCsi().getNodePublishSecretRef().getName(),
            source.getCephfs().getSecretRef().getName(),
            source.getFlexVolume().getSecretRef().getName(),
            source.getIscsi().getSecretRef().getName(),
            source.getRbd().getSecretRef().getName())
        .forEach(name -> add(Kinds.SECRET, name));
  }

  private void add(Kind<?> kind, String name) {
    if (!name.isEmpty()) {
      found.add(new Reference(kind, name));
    }
  }
}
