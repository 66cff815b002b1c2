package io.hollowmark.apiserver.admission.podsecurity;

import static io.hollowmark.apiserver.admission.podsecurity.Violation.joined;
import static io.hollowmark.apiserver.admission.podsecurity.Violation.named;
import static io.hollowmark.apiserver.admission.podsecurity.Violation.plural;
import static io.hollowmark.apiserver.admission.podsecurity.Violation.quoted;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.Probe;
import io.hollowmark.k8s.core.v1.SELinuxOptions;
import io.hollowmark.k8s.core.v1.SecurityContext;
import io.hollowmark.k8s.core.v1.Sysctl;
import io.hollowmark.k8s.core.v1.Volume;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The baseline level, which forbids the known ways to gain privileges. */
final class BaselineChecks {
  private static final Set<String> CAPABILITIES =
      ImmutableSet.of(
          "AUDIT_WRITE",
          "CHOWN",
          "DAC_OVERRIDE",
          "FOWNER",
          "FSETID",
          "KILL",
          "MKNOD",
          "NET_BIND_SERVICE",
          "SETFCAP",
          "SETGID",
          "SETPCAP",
          "SETUID",
          "SYS_CHROOT");

  /** Each with the minor release that first allowed it. */
  private static final Map<String, Integer> SYSCTLS =
      ImmutableMap.<String, Integer>builder()
          .put("kernel.shm_rmid_forced", 0)
          .put("net.ipv4.ip_local_port_range", 0)
          .put("net.ipv4.tcp_syncookies", 0)
          .put("net.ipv4.ping_group_range", 0)
          .put("net.ipv4.ip_unprivileged_port_start", 0)
          .put("net.ipv4.ip_local_reserved_ports", 27)
          .put("net.ipv4.tcp_keepalive_time", 29)
          .put("net.ipv4.tcp_fin_timeout", 29)
          .put("net.ipv4.tcp_keepalive_intvl", 29)
          .put("net.ipv4.tcp_keepalive_probes", 29)
          .put("net.ipv4.tcp_rmem", 32)
          .put("net.ipv4.tcp_wmem", 32)
          .buildOrThrow();

  private static final Map<String, Integer> SELINUX_TYPES =
      ImmutableMap.of(
          "",
          0,
          "container_t",
          0,
          "container_init_t",
          0,
          "container_kvm_t",
          0,
          "container_engine_t",
          31);

  private BaselineChecks() {}

  /**
   * Leaves out the checks that a stricter one of the restricted level replaces, if that level
   * follows.
   */
  static void run(CheckedPod pod, int minor, boolean restricted) {
    PodSpec spec = pod.spec();
    appArmor(pod);
    if (!restricted || minor < RestrictedChecks.CAPABILITIES_SINCE) {
      pod.report("non-default capabilities", pod.addedCapabilities(CAPABILITIES), "");
    }
    pod.report(
        "host namespaces",
        joined(
            ", ",
            spec.getHostNetwork() ? "hostNetwork=true" : "",
            spec.getHostPID() ? "hostPID=true" : "",
            spec.getHostIPC() ? "hostIPC=true" : ""),
        "");
    if (!restricted) {
      pod.report(
          "hostPath volumes",
          named(
              "volume",
              spec.getVolumesList().stream()
                  .filter(volume -> volume.getVolumeSource().hasHostPath())
                  .map(Volume::getName)
                  .toList()),
          "");
    }
    uses(
        pod,
        "hostPort",
        container ->
            container.getPortsList().stream()
                .filter(port -> port.getHostPort() != 0)
                .map(port -> Integer.toString(port.getHostPort())));
    if (minor >= 34) {
      uses(
          pod,
          "probe or lifecycle host",
          container ->
              hosts(container).filter(host -> !host.isEmpty()).map(host -> '"' + host + '"'));
    }
    pod.report(
        "privileged",
        pod.containersWith(SecurityContext::getPrivileged),
        " must not set securityContext.privileged=true");
    Predicate<SecurityContext> unmasked =
        context -> context.hasProcMount() && !context.getProcMount().equals("Default");
    pod.report(
        "procMount",
        pod.containersWith(unmasked),
        " must not set securityContext.procMount to "
            + quoted(
                pod.values(
                    Stream.empty(),
                    context ->
                        Stream.of(context).filter(unmasked).map(SecurityContext::getProcMount))));
    seLinux(pod, minor);
    if (minor < RestrictedChecks.SECCOMP_SINCE) {
      seccompAnnotations(pod);
    } else if (!restricted) {
      pod.checkSeccompTypes();
    }
    pod.report(
        "forbidden sysctls",
        pod.context().getSysctlsList().stream()
            .map(Sysctl::getName)
            .filter(name -> !allowed(SYSCTLS, name, minor))
            .collect(joining(", ")),
        "");
    pod.report(
        "hostProcess",
        pod.setters(
            pod.context().getWindowsOptions().getHostProcess(),
            context -> context.getWindowsOptions().getHostProcess()),
        " must not set securityContext.windowsOptions.hostProcess=true");
  }

  private static void appArmor(CheckedPod pod) {
    Function<SecurityContext, Stream<String>> ofContainer =
        context ->
            CheckedPod.unconfined(
                context.hasAppArmorProfile(), context.getAppArmorProfile().getType())
                .stream();
    Optional<String> ofPod =
        CheckedPod.unconfined(
            pod.context().hasAppArmorProfile(), pod.context().getAppArmorProfile().getType());
    List<String> annotations =
        annotations(
            pod,
            key -> key.startsWith("container.apparmor.security.beta.kubernetes.io/"),
            value -> value.isEmpty() || confines(value));
    List<String> values =
        ImmutableList.<String>builder()
            .addAll(pod.values(ofPod.stream(), ofContainer))
            .addAll(annotations)
            .build();
    pod.report(
        plural("forbidden AppArmor profile", values),
        joined(
            " and ",
            pod.setters(
                ofPod.isPresent(), context -> ofContainer.apply(context).findAny().isPresent()),
            annotations.isEmpty() ? "" : plural("annotation", annotations)),
        " must not set AppArmor profile type to " + quoted(values));
  }

  private static void seccompAnnotations(CheckedPod pod) {
    List<String> annotations =
        annotations(
            pod,
            key ->
                key.equals("seccomp.security.alpha.kubernetes.io/pod")
                    || pod.containers()
                        .anyMatch(
                            each ->
                                key.equals(
                                    "container.seccomp.security.alpha.kubernetes.io/"
                                        + each.getName())),
            value -> value.equals("docker/default") || confines(value));
    if (!annotations.isEmpty()) {
      pod.report(
          "seccompProfile",
          "forbidden " + plural("annotation", annotations) + " ",
          String.join(", ", annotations));
    }
  }

  private static List<String> annotations(
      CheckedPod pod, Predicate<String> checked, Predicate<String> allowed) {
    return pod.metadata().getAnnotationsMap().entrySet().stream()
        .filter(each -> checked.test(each.getKey()) && !allowed.test(each.getValue()))
        .map(each -> each.getKey() + "=\"" + each.getValue() + "\"")
        .sorted()
        .toList();
  }

  private static boolean confines(String profile) {
    return profile.equals("runtime/default") || profile.startsWith("localhost/");
  }

  private static void seLinux(CheckedPod pod, int minor) {
    Predicate<SELinuxOptions> forbidden =
        options ->
            !allowed(SELINUX_TYPES, options.getType(), minor)
                || !options.getUser().isEmpty()
                || !options.getRole().isEmpty();
    List<SELinuxOptions> all =
        Stream.concat(
                Stream.of(pod.context().getSeLinuxOptions()),
                pod.containers().map(each -> each.getSecurityContext().getSeLinuxOptions()))
            .toList();
    pod.report(
        "seLinuxOptions",
        pod.setters(
            forbidden.test(pod.context().getSeLinuxOptions()),
            context -> forbidden.test(context.getSeLinuxOptions())),
        " set forbidden securityContext.seLinuxOptions: "
            + joined(
                "; ",
                named(
                    "type",
                    all.stream()
                        .map(SELinuxOptions::getType)
                        .filter(type -> !allowed(SELINUX_TYPES, type, minor))
                        .distinct()
                        .sorted()
                        .toList()),
                all.stream().allMatch(options -> options.getUser().isEmpty())
                    ? ""
                    : "user may not be set",
                all.stream().allMatch(options -> options.getRole().isEmpty())
                    ? ""
                    : "role may not be set"));
  }

  /** Reports the containers that have any such value. */
  private static void uses(
      CheckedPod pod, String noun, Function<Container, Stream<String>> forbidden) {
    List<String> names =
        pod.containers()
            .filter(each -> forbidden.apply(each).findAny().isPresent())
            .map(Container::getName)
            .toList();
    List<String> values = pod.containers().flatMap(forbidden).distinct().sorted().toList();
    pod.report(
        noun,
        named("container", noun.equals("hostPort") ? names : names.stream().sorted().toList()),
        (names.size() == 1 ? " uses " : " use ")
            + plural(noun, values)
            + " "
            + String.join(", ", values));
  }

  private static Stream<String> hosts(Container container) {
    return Stream.concat(
        Stream.of(
                container.getLivenessProbe(),
                container.getReadinessProbe(),
                container.getStartupProbe())
            .map(Probe::getHandler)
            .flatMap(
                probe -> Stream.of(probe.getHttpGet().getHost(), probe.getTcpSocket().getHost())),
        Stream.of(container.getLifecycle().getPostStart(), container.getLifecycle().getPreStop())
            .flatMap(
                hook -> Stream.of(hook.getHttpGet().getHost(), hook.getTcpSocket().getHost())));
  }

  private static boolean allowed(Map<String, Integer> since, String value, int minor) {
    Integer first = since.get(value);
    return first != null && minor >= first;
  }
}
