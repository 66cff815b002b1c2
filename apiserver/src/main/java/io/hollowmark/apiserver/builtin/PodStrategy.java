package io.hollowmark.apiserver.builtin;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.AppArmorProfile;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodAffinity;
import io.hollowmark.k8s.core.v1.PodAffinityTerm;
import io.hollowmark.k8s.core.v1.PodAntiAffinity;
import io.hollowmark.k8s.core.v1.PodSchedulingGate;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.core.v1.ResourceRequirements;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.k8s.core.v1.TopologySpreadConstraint;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.wire.SemanticEquality;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A pod starts Pending, keeps nearly all of its spec for life, and once bound is deleted
 * gracefully.
 */
final class PodStrategy implements Strategy<Pod> {
  private static final List<String> COMPUTE = List.of(Amounts.CPU, Amounts.MEMORY);

  @Override
  public Pod defaults(Pod pod) {
    Pod.Builder out = pod.toBuilder();
    PodDefaults.fillPod(out.getSpecBuilder());
    return out.build();
  }

  @Override
  public Pod prepareForCreate(Pod pod) {
    PodStatus.Builder status =
        PodStatus.newBuilder().setPhase("Pending").setQosClass(qualityOfService(pod.getSpec()));
    if (pod.getSpec().getSchedulingGatesCount() > 0) {
      status
          .addConditionsBuilder()
          .setType("PodScheduled")
          .setStatus("False")
          .setReason("SchedulingGated")
          .setMessage("Scheduling is blocked due to non-empty scheduling gates")
          .setLastTransitionTime(pod.getMetadata().getCreationTimestamp());
    }
    Pod.Builder out = pod.toBuilder().setStatus(status);
    if (pod.getMetadata().getAnnotationsCount() > 0
        && !pod.getSpec().getOs().getName().equals("windows")) {
      copyAppArmorAnnotations(out);
    }
    if (pod.getSpec().hasAffinity() || pod.getSpec().getTopologySpreadConstraintsCount() > 0) {
      resolveLabelKeys(out.getSpecBuilder(), pod.getMetadata().getLabelsMap());
    }
    return out.build();
  }

  @Override
  public Pod prepareForStatusUpdate(Pod before, Pod sent) {
    List<OwnerReference> owners = before.getMetadata().getOwnerReferencesList();
    Pod after =
        sent.getMetadata().getOwnerReferencesList().equals(owners)
            ? sent
            : ObjectMetas.edit(
                sent, metadata -> metadata.clearOwnerReferences().addAllOwnerReferences(owners));
    PodStatus status = after.getStatus();
    boolean addressesAgree =
        status.getPodIP().equals(status.getPodIPsCount() == 0 ? "" : status.getPodIPs(0).getIp());
    if (addressesAgree && !status.getQosClass().isEmpty()) {
      return after;
    }
    PodStatus.Builder out = status.toBuilder();
    if (status.getQosClass().isEmpty()) {
      out.setQosClass(before.getStatus().getQosClass());
    }
    if (!addressesAgree && status.getPodIP().isEmpty()) {
      out.setPodIP(status.getPodIPs(0).getIp());
    } else if (!addressesAgree) {
      out.clearPodIPs().addPodIPsBuilder().setIp(status.getPodIP());
    }
    return after.toBuilder().setStatus(out).build();
  }

  @Override
  public void validate(Pod pod, FieldErrors errors) {
    PodValidation.spec(pod.getSpec(), errors.at("spec"));
    if (!pod.getSpec().getNodeName().isEmpty() && pod.getSpec().getSchedulingGatesCount() > 0) {
      errors
          .at("spec.nodeName")
          .forbidden("cannot be set until all schedulingGates have been cleared");
    }
  }

  @Override
  public void validateUpdate(Pod before, Pod after, FieldErrors errors) {
    PodSpec old = before.getSpec();
    PodSpec spec = after.getSpec();
    if (old.getContainersCount() != spec.getContainersCount()
        || old.getInitContainersCount() != spec.getInitContainersCount()) {
      errors
          .at(
              old.getContainersCount() != spec.getContainersCount()
                  ? "spec.containers"
                  : "spec.initContainers")
          .forbidden("pod updates may not add or remove containers");
      return;
    }
    if (old.hasActiveDeadlineSeconds()
        && (!spec.hasActiveDeadlineSeconds()
            || spec.getActiveDeadlineSeconds() > old.getActiveDeadlineSeconds())) {
      errors
          .at("spec.activeDeadlineSeconds")
          .invalid(spec.getActiveDeadlineSeconds(), "must be less than or equal to previous value");
      return;
    }
    if (!untimed(spec).containsAll(untimed(old))) {
      errors
          .at("spec.tolerations")
          .forbidden("existing toleration can not be modified except its tolerationSeconds");
    }
    Set<PodSchedulingGate> gates = ImmutableSet.copyOf(old.getSchedulingGatesList());
    for (int i = 0; i < spec.getSchedulingGatesCount(); i++) {
      if (!gates.contains(spec.getSchedulingGates(i))) {
        errors.at("spec.schedulingGates", i).at("name").forbidden("only deletion is allowed");
      }
    }
    boolean gated = old.getSchedulingGatesCount() > 0;
    if (!SemanticEquality.deepEqual(fixedPart(old, gated), fixedPart(spec, gated))) {
      errors
          .at("spec")
          .forbidden(
              "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations)");
    }
  }

  @Override
  public OptionalLong gracePeriod(Pod pod, DeleteOptions options) {
    if (pod.getSpec().getNodeName().isEmpty() || Pods.finished(pod)) {
      return OptionalLong.of(0);
    }
    return OptionalLong.of(
        options.hasGracePeriodSeconds()
            ? options.getGracePeriodSeconds()
            : pod.getSpec().getTerminationGracePeriodSeconds());
  }

  /**
   * A container whose AppArmor profile is given only by the deprecated annotation gets the field
   * too.
   */
  private static void copyAppArmorAnnotations(Pod.Builder pod) {
    PodSpec.Builder spec = pod.getSpecBuilder();
    for (Container.Builder container :
        Iterables.concat(spec.getInitContainersBuilderList(), spec.getContainersBuilderList())) {
      String value =
          pod.getMetadata()
              .getAnnotationsOrDefault(
                  "container.apparmor.security.beta.kubernetes.io/" + container.getName(), "");
      AppArmorProfile.Builder profile = AppArmorProfile.newBuilder();
      if (value.startsWith("localhost/")) {
        profile.setType("Localhost").setLocalhostProfile(value.substring(value.indexOf('/') + 1));
      } else if (value.equals("unconfined") || value.equals("runtime/default")) {
        profile.setType(value.equals("unconfined") ? "Unconfined" : "RuntimeDefault");
      }
      if (!profile.getType().isEmpty()
          && !container.getSecurityContext().hasAppArmorProfile()
          && !profile.build().equals(spec.getSecurityContext().getAppArmorProfile())) {
        container.getSecurityContextBuilder().setAppArmorProfile(profile);
      }
    }
  }

  private static Set<Toleration> untimed(PodSpec spec) {
    return spec.getTolerationsList().stream()
        .map(each -> each.toBuilder().clearTolerationSeconds().build())
        .collect(toImmutableSet());
  }

  private static PodSpec fixedPart(PodSpec spec, boolean gated) {
    PodSpec.Builder out =
        spec.toBuilder().clearActiveDeadlineSeconds().clearTolerations().clearSchedulingGates();
    Iterables.concat(out.getContainersBuilderList(), out.getInitContainersBuilderList())
        .forEach(Container.Builder::clearImage);
    if (gated) {
      out.clearNodeSelector().getAffinityBuilder().clearNodeAffinity();
    }
    return out.build();
  }

  private static String qualityOfService(PodSpec spec) {
    List<ResourceRequirements> all =
        spec.getResources().getSerializedSize() > 0
            ? List.of(spec.getResources())
            : Stream.concat(
                    spec.getContainersList().stream(), spec.getInitContainersList().stream())
                .map(Container::getResources)
                .toList();
    boolean any = false;
    boolean guaranteed = true;
    for (ResourceRequirements resources : all) {
      for (String name : COMPUTE) {
        long limit =
            Quantities.millis(resources.getLimitsOrDefault(name, Quantity.getDefaultInstance()));
        long request =
            resources.containsRequests(name)
                ? Quantities.millis(resources.getRequestsOrThrow(name))
                : limit;
        any |= limit > 0 || request > 0;
        guaranteed &= limit > 0 && request == limit;
      }
    }
    return !any ? "BestEffort" : guaranteed ? "Guaranteed" : "Burstable";
  }

  /**
   * Turns {@code matchLabelKeys} and {@code mismatchLabelKeys} into requirements on the values that
   * the pod has now.
   */
  private static void resolveLabelKeys(PodSpec.Builder spec, Map<String, String> labels) {
    for (TopologySpreadConstraint.Builder spread : spec.getTopologySpreadConstraintsBuilderList()) {
      if (spread.hasLabelSelector()) {
        require(spread.getLabelSelectorBuilder(), spread.getMatchLabelKeysList(), "In", labels);
      }
    }
    List<PodAffinityTerm.Builder> terms = new ArrayList<>();
    if (spec.getAffinity().hasPodAffinity()) {
      PodAffinity.Builder near = spec.getAffinityBuilder().getPodAffinityBuilder();
      terms.addAll(near.getRequiredDuringSchedulingIgnoredDuringExecutionBuilderList());
      near.getPreferredDuringSchedulingIgnoredDuringExecutionBuilderList()
          .forEach(each -> terms.add(each.getPodAffinityTermBuilder()));
    }
    if (spec.getAffinity().hasPodAntiAffinity()) {
      PodAntiAffinity.Builder apart = spec.getAffinityBuilder().getPodAntiAffinityBuilder();
      terms.addAll(apart.getRequiredDuringSchedulingIgnoredDuringExecutionBuilderList());
      apart
          .getPreferredDuringSchedulingIgnoredDuringExecutionBuilderList()
          .forEach(each -> terms.add(each.getPodAffinityTermBuilder()));
    }
    for (PodAffinityTerm.Builder term : terms) {
      if (term.hasLabelSelector()) {
        require(term.getLabelSelectorBuilder(), term.getMatchLabelKeysList(), "In", labels);
        require(term.getLabelSelectorBuilder(), term.getMismatchLabelKeysList(), "NotIn", labels);
      }
    }
  }

  private static void require(
      LabelSelector.Builder selector,
      List<String> keys,
      String operator,
      Map<String, String> labels) {
    keys.stream()
        .filter(labels::containsKey)
        .forEach(
            key ->
                selector
                    .addMatchExpressionsBuilder()
                    .setKey(key)
                    .setOperator(operator)
                    .addValues(labels.get(key)));
  }
}
