package io.hollowmark.apiserver.admission.podsecurity;

import com.google.common.collect.ImmutableSet;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.hollowmark.k8s.core.v1.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What the restricted level adds to the baseline. */
final class RestrictedChecks {
  static final int SECCOMP_SINCE = 19;
  static final int CAPABILITIES_SINCE = 22;

  private static final Set<String> VOLUME_TYPES =
      ImmutableSet.of(
          "configMap",
          "csi",
          "downwardAPI",
          "emptyDir",
          "ephemeral",
          "image",
          "persistentVolumeClaim",
          "projected",
          "secret");

  private RestrictedChecks() {}

  static void run(CheckedPod pod, int minor) {
    boolean linux = minor < 25 || !pod.spec().getOs().getName().equals("windows");
    if (minor >= 8 && linux) {
      pod.report(
          "allowPrivilegeEscalation != false",
          pod.containersWith(
              context ->
                  !context.hasAllowPrivilegeEscalation() || context.getAllowPrivilegeEscalation()),
          " must set securityContext.allowPrivilegeEscalation=false");
    }
    if (minor >= CAPABILITIES_SINCE && linux) {
      String keeping =
          pod.containersWith(context -> !context.getCapabilities().getDropList().contains("ALL"));
      pod.report(
          "unrestricted capabilities",
          Violation.joined(
              "; ",
              keeping.isEmpty()
                  ? ""
                  : keeping + " must set securityContext.capabilities.drop=[\"ALL\"]",
              pod.addedCapabilities(ImmutableSet.of("NET_BIND_SERVICE"))),
          "");
    }
    volumes(pod);
    nonRoot(pod);
    if (minor >= 23) {
      pod.report(
          "runAsUser=0",
          pod.setters(
              pod.context().hasRunAsUser() && pod.context().getRunAsUser() == 0,
              context -> context.hasRunAsUser() && context.getRunAsUser() == 0),
          " must not set runAsUser=0");
    }
    if (minor >= SECCOMP_SINCE
        && linux
        && !pod.checkSeccompTypes()
        && !pod.context().hasSeccompProfile()) {
      pod.report(
          "seccompProfile",
          podOr(pod.containersWith(context -> !context.hasSeccompProfile())),
          " must set securityContext.seccompProfile.type to \"RuntimeDefault\" or \"Localhost\"");
    }
  }

  private static void volumes(CheckedPod pod) {
    List<String> names = new ArrayList<>();
    Set<String> types = new TreeSet<>();
    for (Volume volume : pod.spec().getVolumesList()) {
      volume.getVolumeSource().getAllFields().keySet().stream()
          .map(FieldDescriptor::getName)
          .filter(type -> !VOLUME_TYPES.contains(type))
          .findFirst()
          .ifPresent(
              type -> {
                names.add(volume.getName());
                types.add(type);
              });
    }
    pod.report(
        "restricted volume types",
        Violation.named("volume", names),
        (names.size() == 1 ? " uses " : " use ")
            + Violation.named("restricted volume type", types));
  }

  private static void nonRoot(CheckedPod pod) {
    String explicit =
        pod.setters(
            pod.context().hasRunAsNonRoot() && !pod.context().getRunAsNonRoot(),
            context -> context.hasRunAsNonRoot() && !context.getRunAsNonRoot());
    pod.report(
        "runAsNonRoot != true", explicit, " must not set securityContext.runAsNonRoot=false");
    if (explicit.isEmpty() && !pod.context().getRunAsNonRoot()) {
      pod.report(
          "runAsNonRoot != true",
          podOr(pod.containersWith(context -> !context.hasRunAsNonRoot())),
          " must set securityContext.runAsNonRoot=true");
    }
  }

  private static String podOr(String containers) {
    return containers.isEmpty() ? "" : "pod or " + containers;
  }
}
