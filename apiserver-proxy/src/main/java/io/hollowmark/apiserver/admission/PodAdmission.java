package io.hollowmark.apiserver.admission;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.resource.Refusals;
import io.hollowmark.apiserver.store.Shelves;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ServiceAccount;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.core.v1.VolumeMount;
import io.hollowmark.k8s.core.v1.VolumeSource;
import io.hollowmark.k8s.node.v1.RuntimeClass;
import io.hollowmark.k8s.scheduling.v1.PriorityClass;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;

/**
 * Gives a new pod its service account's token, its priority, its runtime class's terms and the
 * default tolerations.
 */
final class PodAdmission {
  private static final String TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
  private static final String TOKEN_VOLUME_PREFIX = "kube-api-access-";
  private static final int TOLERATION_SECONDS = 300;
  private static final VolumeSource TOKEN =
      (VolumeSource)
          FromJson.STRICT.read(
              VolumeSource.newBuilder(),
              Json.parse(
                  """
      {"projected": {"defaultMode": 420, "sources": [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace",
          "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]}}
      """),
              FieldPath.ROOT);
  private final Shelves shelves;
  private final RandomGenerator random;

  PodAdmission(Shelves shelves, RandomGenerator random) {
    this.shelves = shelves;
    this.random = random;
  }

  static String accountName(Pod pod) {
    return pod.getSpec().getServiceAccountName().isEmpty()
        ? "default"
        : pod.getSpec().getServiceAccountName();
  }

  Pod admit(Pod pod) {
    PodSpec.Builder spec = pod.getSpec().toBuilder();
    if (!pod.getMetadata().containsAnnotations("kubernetes.io/config.mirror")) {
      account(pod, spec);
    }
    priority(pod, spec);
    tolerate(pod, spec);
    if (spec.hasRuntimeClassName()) {
      runtime(pod, spec);
    }
    return pod.toBuilder().setSpec(spec).build();
  }

  static Pod readmit(Pod before, Pod after) {
    PodSpec.Builder spec = after.getSpec().toBuilder();
    tolerate(after, spec);
    if (!spec.hasPriority()) {
      spec.setPriority(before.getSpec().getPriority());
    }
    if (!spec.hasPreemptionPolicy()) {
      spec.setPreemptionPolicy(before.getSpec().getPreemptionPolicy());
    }
    return after.toBuilder().setSpec(spec).build();
  }

  Optional<PriorityClass> defaultPriority() {
    return shelves
        .all(Kinds.PRIORITY_CLASS, "")
        .filter(PriorityClass::getGlobalDefault)
        .min(comparingInt(PriorityClass::getValue));
  }

  private static void tolerate(Pod pod, PodSpec.Builder spec) {
    for (String key : List.of(Taints.NOT_READY, Taints.UNREACHABLE)) {
      if (pod.getSpec().getTolerationsList().stream()
          .noneMatch(
              each ->
                  (each.getKey().isEmpty() || each.getKey().equals(key))
                      && (each.getEffect().isEmpty()
                          || each.getEffect().equals(Taints.NO_EXECUTE)))) {
        spec.addTolerations(
            Toleration.newBuilder()
                .setKey(key)
                .setOperator("Exists")
                .setEffect(Taints.NO_EXECUTE)
                .setTolerationSeconds(TOLERATION_SECONDS));
      }
    }
  }

  private void account(Pod pod, PodSpec.Builder spec) {
    String name = accountName(pod);
    ServiceAccount account =
        shelves.find(Kinds.SERVICE_ACCOUNT, pod.getMetadata().getNamespace(), name);
    if (account == null) {
      throw refusal(
          pod,
          "error looking up service account "
              + pod.getMetadata().getNamespace()
              + "/"
              + name
              + ": serviceaccount \""
              + name
              + "\" not found");
    }
    spec.setServiceAccountName(name).setServiceAccount(name);
    if (spec.getImagePullSecretsCount() == 0) {
      spec.addAllImagePullSecrets(account.getImagePullSecretsList());
    }
    if (spec.hasAutomountServiceAccountToken()
        ? spec.getAutomountServiceAccountToken()
        : !account.hasAutomountServiceAccountToken() || account.getAutomountServiceAccountToken()) {
      mountToken(spec);
    }
  }

  private void mountToken(PodSpec.Builder spec) {
    Optional<String> existing =
        spec.getVolumesList().stream()
            .map(Volume::getName)
            .filter(name -> name.startsWith(TOKEN_VOLUME_PREFIX))
            .findFirst();
    String volume = existing.orElseGet(() -> TOKEN_VOLUME_PREFIX + Metas.randomSuffix(5, random));
    boolean mounted = false;
    for (Container.Builder container :
        Iterables.concat(spec.getInitContainersBuilderList(), spec.getContainersBuilderList())) {
      if (container.getVolumeMountsList().stream()
          .noneMatch(mount -> mount.getMountPath().equals(TOKEN_PATH))) {
        container.addVolumeMounts(
            VolumeMount.newBuilder().setName(volume).setReadOnly(true).setMountPath(TOKEN_PATH));
        mounted = true;
      }
    }
    if (mounted && existing.isEmpty()) {
      spec.addVolumes(Volume.newBuilder().setName(volume).setVolumeSource(TOKEN));
    }
  }

  private void priority(Pod pod, PodSpec.Builder spec) {
    String name = spec.getPriorityClassName();
    PriorityClass chosen =
        name.isEmpty()
            ? defaultPriority().orElse(PriorityClass.getDefaultInstance())
            : shelves.find(Kinds.PRIORITY_CLASS, "", name);
    if (chosen == null) {
      throw refusal(pod, "no PriorityClass with name " + name + " was found");
    }
    String policy =
        chosen.hasPreemptionPolicy() ? chosen.getPreemptionPolicy() : "PreemptLowerPriority";
    if (spec.hasPriority() && spec.getPriority() != chosen.getValue()) {
      throw refusal(
          pod,
          "the integer value of priority ("
              + spec.getPriority()
              + ") must not be provided in pod spec; priority admission controller computed "
              + chosen.getValue()
              + " from the given PriorityClass name");
    }
    if (spec.hasPreemptionPolicy() && !spec.getPreemptionPolicy().equals(policy)) {
      throw refusal(
          pod,
          "the string value of PreemptionPolicy ("
              + spec.getPreemptionPolicy()
              + ") must not be provided in pod spec; priority admission controller computed "
              + policy
              + " from the given PriorityClass name");
    }
    spec.setPriorityClassName(chosen.getMetadata().getName())
        .setPriority(chosen.getValue())
        .setPreemptionPolicy(policy);
  }

  private void runtime(Pod pod, PodSpec.Builder spec) {
    RuntimeClass runtime = shelves.find(Kinds.RUNTIME_CLASS, "", spec.getRuntimeClassName());
    if (runtime == null) {
      throw refusal(
          pod, "pod rejected: RuntimeClass \"" + spec.getRuntimeClassName() + "\" not found");
    }
    if (spec.getOverheadCount() > 0
        && !spec.getOverheadMap().equals(runtime.getOverhead().getPodFixedMap())) {
      throw refusal(
          pod, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
    }
    spec.putAllOverhead(runtime.getOverhead().getPodFixedMap());
    runtime
        .getScheduling()
        .getNodeSelectorMap()
        .forEach(
            (key, value) -> {
              if (!spec.getNodeSelectorOrDefault(key, value).equals(value)) {
                throw refusal(
                    pod,
                    "conflict: runtimeClass.scheduling.nodeSelector["
                        + key
                        + "] = "
                        + value
                        + "; pod.spec.nodeSelector["
                        + key
                        + "] = "
                        + spec.getNodeSelectorOrThrow(key));
              }
              spec.putNodeSelector(key, value);
            });
    runtime.getScheduling().getTolerationsList().stream()
        .filter(each -> !pod.getSpec().getTolerationsList().contains(each))
        .forEach(spec::addTolerations);
  }

  private static ApiException refusal(Pod pod, String why) {
    return Refusals.forbidden(Kinds.POD, Admission.name(pod.getMetadata()), why);
  }
}
