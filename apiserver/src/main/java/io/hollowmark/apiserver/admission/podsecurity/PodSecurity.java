package io.hollowmark.apiserver.admission.podsecurity;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableMap;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionPlugin;
import io.hollowmark.apiserver.admission.AdmissionRequest;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.apps.v1.DaemonSet;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.StatefulSet;
import io.hollowmark.k8s.batch.v1.CronJob;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodTemplate;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.core.v1.ReplicationController;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Refuses pods that violate their namespace's enforced level, and warns of pods and templates that
 * violate its warned one.
 */
public final class PodSecurity implements AdmissionPlugin {
  /** Upstream's limit on the pods that a change of a namespace's level checks. */
  private static final int MAX_EXISTING_PODS = 3000;

  private final WatchCaches caches;
  private final WatchCache namespaces;

  public PodSecurity(WatchCaches caches) {
    this.caches = caches;
    namespaces = caches.of(Kinds.NAMESPACE.resource());
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.stores(request.kind())
        && (request.object() instanceof Pod
            || request.object() instanceof Namespace
            || template(request.object()) != null);
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    if (request.object() instanceof Namespace namespace) {
      checkNamespace(request, namespace.getMetadata().getLabelsMap());
      return succeededFuture();
    }
    Entry namespace = namespaces.get(request.namespace());
    Map<String, String> labels =
        namespace == null ? ImmutableMap.of() : namespace.selectable().labels();
    PodTemplateSpec template = template(request.object());
    if (template != null) {
      warn(request, Standard.warned(labels), template.getMetadata(), template.getSpec());
    } else if (request.object() instanceof Pod pod
        && !(request.oldObject() instanceof Pod old && images(old).equals(images(pod)))) {
      Standard enforced = Standard.enforced(labels);
      List<Violation> violations = enforced.check(pod.getMetadata(), pod.getSpec());
      if (!violations.isEmpty()) {
        throw request.forbidden("violates " + describe(enforced, violations));
      }
      warn(request, Standard.warned(labels), pod.getMetadata(), pod.getSpec());
    }
    return succeededFuture();
  }

  private static void warn(
      AdmissionRequest request, Standard standard, ObjectMeta metadata, PodSpec spec) {
    List<Violation> violations = standard.check(metadata, spec);
    if (!violations.isEmpty()) {
      request.warn("would violate " + describe(standard, violations));
    }
  }

  private void checkNamespace(AdmissionRequest request, Map<String, String> labels) {
    Map<String, String> before =
        request.oldObject() == null
            ? ImmutableMap.of()
            : ObjectMetas.of(request.oldObject()).getLabelsMap();
    FieldErrors errors = new FieldErrors();
    Standard.validate(before, labels, errors);
    errors.throwIfAny(Kinds.NAMESPACE, request.name());
    Standard old = Standard.enforced(before);
    Standard next = Standard.enforced(labels);
    if (next.level() != Standard.Level.PRIVILEGED
        && (next.minor() != old.minor() || next.level().compareTo(old.level()) > 0)) {
      warnOfExistingPods(request, next);
    }
  }

  private void warnOfExistingPods(AdmissionRequest request, Standard standard) {
    Map<String, List<String>> podsByReasons = new LinkedHashMap<>();
    caches
        .all(Kinds.POD, request.name())
        .limit(MAX_EXISTING_PODS)
        .forEach(
            pod -> {
              String reasons =
                  standard.check(pod.getMetadata(), pod.getSpec()).stream()
                      .map(Violation::reason)
                      .collect(joining(", "));
              if (!reasons.isEmpty()) {
                podsByReasons
                    .computeIfAbsent(reasons, unused -> new ArrayList<>())
                    .add(pod.getMetadata().getName());
              }
            });
    if (!podsByReasons.isEmpty()) {
      request.warn(
          "existing pods in namespace \"%s\" violate the new PodSecurity enforce level \"%s\""
              .formatted(request.name(), standard));
    }
    podsByReasons.entrySet().stream()
        .map(
            each -> {
              List<String> others = each.getValue().subList(1, each.getValue().size());
              return each.getValue().get(0)
                  + (others.isEmpty()
                      ? ""
                      : " (and " + others.size() + Violation.plural(" other pod", others) + ")")
                  + ": "
                  + each.getKey();
            })
        .sorted()
        .forEach(request::warn);
  }

  private static String describe(Standard standard, List<Violation> violations) {
    return "PodSecurity \"" + standard + "\": " + Joiner.on(", ").join(violations);
  }

  /** An update of a pod is checked only if it changes one of these. */
  private static List<String> images(Pod pod) {
    return new CheckedPod(pod.getMetadata(), pod.getSpec())
        .containers()
        .map(Container::getImage)
        .toList();
  }

  private static @Nullable PodTemplateSpec template(Message object) {
    if (object instanceof Deployment workload) {
      return workload.getSpec().getTemplate();
    }
    if (object instanceof ReplicaSet workload) {
      return workload.getSpec().getTemplate();
    }
    if (object instanceof DaemonSet workload) {
      return workload.getSpec().getTemplate();
    }
    if (object instanceof StatefulSet workload) {
      return workload.getSpec().getTemplate();
    }
    if (object instanceof ReplicationController workload) {
      return workload.getSpec().getTemplate();
    }
    if (object instanceof Job workload) {
      return workload.getSpec().getTemplate();
    }
    if (object instanceof CronJob workload) {
      return workload.getSpec().getJobTemplate().getSpec().getTemplate();
    }
    return object instanceof PodTemplate stored ? stored.getTemplate() : null;
  }
}
