package io.hollowmark.node.volume;

import io.hollowmark.k8s.core.v1.ConfigMapKeySelector;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.EnvFromSource;
import io.hollowmark.k8s.core.v1.EnvVar;
import io.hollowmark.k8s.core.v1.KeyToPath;
import io.hollowmark.k8s.core.v1.LocalObjectReference;
import io.hollowmark.k8s.core.v1.SecretKeySelector;
import java.util.ArrayList;
import java.util.List;

/**
 * A pod's use of one ConfigMap or Secret in its namespace.
 *
 * @param keys those that the object must have
 */
public record ConfigReference(boolean secret, String name, List<String> keys, boolean optional) {
  /** What a container reads into its environment. */
  public static List<ConfigReference> ofEnvironment(Container container) {
    List<ConfigReference> needs = new ArrayList<>();
    for (EnvFromSource source : container.getEnvFromList()) {
      if (source.hasConfigMapRef()) {
        needs.add(
            whole(
                false,
                source.getConfigMapRef().getLocalObjectReference(),
                source.getConfigMapRef().getOptional()));
      }
      if (source.hasSecretRef()) {
        needs.add(
            whole(
                true,
                source.getSecretRef().getLocalObjectReference(),
                source.getSecretRef().getOptional()));
      }
    }
    for (EnvVar variable : container.getEnvList()) {
      if (variable.getValueFrom().hasConfigMapKeyRef()) {
        ConfigMapKeySelector key = variable.getValueFrom().getConfigMapKeyRef();
        needs.add(
            new ConfigReference(
                false,
                key.getLocalObjectReference().getName(),
                List.of(key.getKey()),
                key.getOptional()));
      }
      if (variable.getValueFrom().hasSecretKeyRef()) {
        SecretKeySelector key = variable.getValueFrom().getSecretKeyRef();
        needs.add(
            new ConfigReference(
                true,
                key.getLocalObjectReference().getName(),
                List.of(key.getKey()),
                key.getOptional()));
      }
    }
    return List.copyOf(needs);
  }

  static ConfigReference whole(boolean secret, LocalObjectReference object, boolean optional) {
    return new ConfigReference(secret, object.getName(), List.of(), optional);
  }

  static ConfigReference ofFiles(
      boolean secret, String name, List<KeyToPath> items, boolean optional) {
    return new ConfigReference(
        secret, name, items.stream().map(KeyToPath::getKey).toList(), optional);
  }

  /** As a kubelet's messages name the kind. */
  String noun() {
    return secret ? "secret" : "configmap";
  }
}
