package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.collect.Iterables;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ServiceAccount;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.core.v1.VolumeMount;
import io.hollowmark.k8s.core.v1.VolumeSource;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.Optional;
import java.util.random.RandomGenerator;

/** Gives a new pod its service account, with the account's token and pull secrets. */
public final class ServiceAccountAdmission implements AdmissionPlugin {
  private static final String TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
  private static final String TOKEN_VOLUME_PREFIX = "kube-api-access-";
  private static final Duration ACCOUNT_POLL = Duration.ofMillis(50);
  private static final int ACCOUNT_POLLS = 20;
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
  private final WatchCaches caches;
  private final Loop loop;
  private final RandomGenerator random;

  public ServiceAccountAdmission(WatchCaches caches, Loop loop, RandomGenerator random) {
    this.caches = caches;
    this.loop = loop;
    this.random = random;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.is(Operation.CREATE, Kinds.POD)
        && !ObjectMetas.of(request.object()).containsAnnotations("kubernetes.io/config.mirror");
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    Pod pod = (Pod) request.object();
    return defaultAccount(pod, ACCOUNT_POLLS)
        .map(
            waited -> {
              PodSpec.Builder spec = pod.getSpec().toBuilder();
              account(request, pod, spec);
              return pod.toBuilder().setSpec(spec).build();
            });
  }

  private static String accountName(Pod pod) {
    return pod.getSpec().getServiceAccountName().isEmpty()
        ? "default"
        : pod.getSpec().getServiceAccountName();
  }

  /**
   * A namespace's default account comes a moment after the namespace, and its first pod waits for
   * that.
   */
  private Future<Void> defaultAccount(Pod pod, int polls) {
    boolean missing =
        accountName(pod).equals("default")
            && caches
                    .of(Kinds.SERVICE_ACCOUNT.resource())
                    .get(ObjectMetas.key(pod.getMetadata().getNamespace(), "default"))
                == null;
    return missing && polls > 0
        ? loop.sleep(ACCOUNT_POLL).compose(due -> defaultAccount(pod, polls - 1))
        : succeededFuture();
  }

  private void account(AdmissionRequest request, Pod pod, PodSpec.Builder spec) {
    String name = accountName(pod);
    ServiceAccount account =
        caches.find(Kinds.SERVICE_ACCOUNT, pod.getMetadata().getNamespace(), name);
    if (account == null) {
      throw request.forbidden(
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
    String volume =
        existing.orElseGet(() -> TOKEN_VOLUME_PREFIX + ObjectMetas.randomSuffix(5, random));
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
}
