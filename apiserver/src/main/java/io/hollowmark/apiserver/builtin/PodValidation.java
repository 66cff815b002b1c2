package io.hollowmark.apiserver.builtin;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerPort;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.core.v1.Probe;
import io.hollowmark.k8s.core.v1.ResourceRequirements;
import io.hollowmark.k8s.core.v1.Toleration;
import io.hollowmark.k8s.core.v1.TopologySpreadConstraint;
import io.hollowmark.k8s.core.v1.VolumeMount;
import io.hollowmark.k8s.intstr.IntOrString;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.select.Selector;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Refuses the pod specs that nodes, schedulers and controllers could not act on. */
final class PodValidation {
  private static final Set<String> STANDARD_RESOURCES =
      ImmutableSet.of("cpu", "memory", "ephemeral-storage");
  private static final String HUGE_PAGES = "hugepages-";

  private PodValidation() {}

  static void spec(PodSpec spec, FieldErrors errors) {
    sysctls(spec, errors);
    Set<String> volumes = new LinkedHashSet<>();
    for (int i = 0; i < spec.getVolumesCount(); i++) {
      FieldErrors here = errors.at("volumes", i);
      unique(spec.getVolumes(i).getName(), volumes, here.at("name"));
      for (FieldDescriptor extra :
          Iterables.skip(spec.getVolumes(i).getVolumeSource().getAllFields().keySet(), 1)) {
        here.at(extra.getName()).forbidden("may not specify more than 1 volume type");
      }
    }
    if (spec.getContainersCount() == 0) {
      errors.at("containers").required("");
    }
    Set<String> names = new LinkedHashSet<>();
    for (int i = 0; i < spec.getContainersCount(); i++) {
      container(spec.getContainers(i), names, volumes, errors.at("containers", i));
    }
    for (int i = 0; i < spec.getInitContainersCount(); i++) {
      container(spec.getInitContainers(i), names, volumes, errors.at("initContainers", i));
      initContainer(spec.getInitContainers(i), errors.at("initContainers", i));
    }
    errors.at("restartPolicy").oneOf(spec.getRestartPolicy(), "Always", "OnFailure", "Never");
    errors
        .at("dnsPolicy")
        .oneOf(spec.getDnsPolicy(), "ClusterFirstWithHostNet", "ClusterFirst", "Default", "None");
    errors.at("nodeSelector").labels(spec.getNodeSelectorMap());
    if (!spec.getNodeName().isEmpty()) {
      errors.at("nodeName").syntax(NameFormat.SUBDOMAIN, spec.getNodeName());
    }
    if (spec.hasActiveDeadlineSeconds()
        && (spec.getActiveDeadlineSeconds() < 1
            || spec.getActiveDeadlineSeconds() > Integer.MAX_VALUE)) {
      errors
          .at("activeDeadlineSeconds")
          .invalid(spec.getActiveDeadlineSeconds(), "must be between 1 and 2147483647, inclusive");
    }
    for (int i = 0; i < spec.getTolerationsCount(); i++) {
      toleration(spec.getTolerations(i), errors.at("tolerations", i));
    }
    for (int i = 0; i < spec.getTopologySpreadConstraintsCount(); i++) {
      spread(spec.getTopologySpreadConstraints(i), errors.at("topologySpreadConstraints", i));
    }
    if (spec.hasAffinity()) {
      AffinityValidation.affinity(spec.getAffinity(), errors.at("affinity"));
    }
  }

  /** The selector and the template in a workload's spec. */
  static void workload(
      @Nullable LabelSelector selector,
      PodTemplateSpec template,
      FieldErrors spec,
      String... restartPolicies) {
    Map<String, String> labels = template.getMetadata().getLabelsMap();
    if (selector == null) {
      spec.at("selector").required("");
    } else if (selector.getSerializedSize() == 0) {
      spec.at("selector").invalid(selector, "empty selector is invalid");
    }
    if (selector == null
        || (AffinityValidation.selector(selector, spec.at("selector"))
            && !Selector.of(selector).matches(labels))) {
      spec.at("template.metadata.labels")
          .invalid(labels, "`selector` does not match template `labels`");
    }
    template(template, spec.at("template"), restartPolicies);
  }

  static void template(PodTemplateSpec template, FieldErrors errors, String... restartPolicies) {
    errors.at("labels").labels(template.getMetadata().getLabelsMap());
    spec(template.getSpec(), errors.at("spec"));
    errors.at("spec.restartPolicy").oneOf(template.getSpec().getRestartPolicy(), restartPolicies);
    if (template.getSpec().hasActiveDeadlineSeconds()
        && List.of(restartPolicies).contains("Always")) {
      errors
          .at("spec.activeDeadlineSeconds")
          .forbidden("is not supported for pods that are kept running");
    }
  }

  /** Returns whether it is zero. */
  @CanIgnoreReturnValue
  static boolean countOrPercent(IntOrString value, boolean atMostAll, FieldErrors errors) {
    if (value.getType() == 0) {
      errors.notNegative(value.getIntVal());
      return value.getIntVal() == 0;
    }
    String text = value.getStrVal();
    Integer percent =
        text.endsWith("%") ? Ints.tryParse(text.substring(0, text.length() - 1)) : null;
    if (percent == null || percent < 0) {
      errors.invalid(
          text, "a valid percent string must be a numeric string followed by an ending '%'");
    } else if (atMostAll && percent > 100) {
      errors.invalid(text, "must not be greater than 100%");
    }
    return percent != null && percent == 0;
  }

  static void quantities(Map<String, Quantity> quantities, FieldErrors errors, String key) {
    quantities.forEach(
        (name, quantity) -> {
          if (Quantities.amount(quantity).signum() < 0) {
            errors
                .at(key + "[" + name + "]")
                .invalid(quantity, "must be greater than or equal to 0");
          }
        });
  }

  private static void unique(String name, Set<String> taken, FieldErrors errors) {
    errors.name(NameFormat.LABEL, name);
    if (!taken.add(name)) {
      errors.duplicate(name);
    }
  }

  private static void container(
      Container container, Set<String> names, Set<String> volumes, FieldErrors errors) {
    unique(container.getName(), names, errors.at("name"));
    if (container.getImage().isEmpty()) {
      errors.at("image").required("");
    }
    errors
        .at("imagePullPolicy")
        .oneOf(container.getImagePullPolicy(), "Always", "IfNotPresent", "Never");
    for (int i = 0; i < container.getPortsCount(); i++) {
      ContainerPort port = container.getPorts(i);
      FieldErrors here = errors.at("ports", i);
      if (!port.getName().isEmpty()) {
        here.at("name").syntax(NameFormat.PORT_NAME, port.getName());
      }
      if (port.getContainerPort() == 0) {
        here.at("containerPort").required("");
      } else {
        here.at("containerPort").port(port.getContainerPort());
      }
      if (port.getHostPort() != 0) {
        here.at("hostPort").port(port.getHostPort());
      }
      here.at("protocol").oneOf(port.getProtocol(), "SCTP", "TCP", "UDP");
    }
    for (int i = 0; i < container.getEnvCount(); i++) {
      if (container.getEnv(i).getName().isEmpty()) {
        errors.at("env", i).at("name").required("");
      }
    }
    for (int i = 0; i < container.getVolumeMountsCount(); i++) {
      VolumeMount mount = container.getVolumeMounts(i);
      if (!volumes.contains(mount.getName())) {
        errors.at("volumeMounts", i).at("name").notFound(mount.getName());
      }
      if (mount.getMountPath().isEmpty()) {
        errors.at("volumeMounts", i).at("mountPath").required("");
      }
    }
    if (container.hasLivenessProbe()) {
      decisiveProbe(container.getLivenessProbe(), errors.at("livenessProbe"));
    }
    if (container.hasReadinessProbe()) {
      probe(container.getReadinessProbe(), errors.at("readinessProbe"));
    }
    if (container.hasStartupProbe()) {
      decisiveProbe(container.getStartupProbe(), errors.at("startupProbe"));
    }
    resources(container.getResources(), errors);
  }

  private static void initContainer(Container container, FieldErrors errors) {
    if (container.getRestartPolicy().equals("Always")) {
      return;
    }
    ImmutableMap.of(
            "lifecycle",
            container.hasLifecycle(),
            "livenessProbe",
            container.hasLivenessProbe(),
            "readinessProbe",
            container.hasReadinessProbe(),
            "startupProbe",
            container.hasStartupProbe())
        .forEach(
            (field, set) -> {
              if (set) {
                errors
                    .at(field)
                    .forbidden("may not be set for init containers without restartPolicy=Always");
              }
            });
  }

  private static void resources(ResourceRequirements resources, FieldErrors errors) {
    quantities(resources.getLimitsMap(), errors, "resources.limits");
    quantities(resources.getRequestsMap(), errors, "resources.requests");
    resources
        .getLimitsMap()
        .keySet()
        .forEach(name -> resourceName(name, errors, "resources.limits"));
    resources
        .getRequestsMap()
        .forEach(
            (name, request) -> {
              resourceName(name, errors, "resources.requests");
              Quantity limit = resources.getLimitsOrDefault(name, request);
              int excess = Quantities.amount(request).compareTo(Quantities.amount(limit));
              boolean exact =
                  name.startsWith(HUGE_PAGES)
                      || (name.contains("/") && !name.contains("kubernetes.io/"));
              if (exact && !resources.containsLimits(name)) {
                errors
                    .at("resources.limits")
                    .required("Limit must be set for non overcommitable resources");
              } else if (exact ? excess != 0 : excess > 0) {
                errors
                    .at("resources.requests")
                    .invalid(
                        request,
                        "must be "
                            + (exact ? "" : "less than or ")
                            + "equal to "
                            + name
                            + " limit of "
                            + limit.getString());
              }
            });
  }

  private static void resourceName(String name, FieldErrors errors, String key) {
    if (!STANDARD_RESOURCES.contains(name) && !name.startsWith(HUGE_PAGES) && !name.contains("/")) {
      errors.at(key + "[" + name + "]").invalid(name, "must be a standard resource for containers");
    }
  }

  /** A probe on which a restart depends. */
  private static void decisiveProbe(Probe probe, FieldErrors errors) {
    probe(probe, errors);
    if (probe.getSuccessThreshold() != 1) {
      errors.at("successThreshold").invalid(probe.getSuccessThreshold(), "must be 1");
    }
  }

  private static void probe(Probe probe, FieldErrors errors) {
    if (probe.getHandler().getSerializedSize() == 0) {
      errors.required("must specify a handler type");
    }
    errors.at("initialDelaySeconds").notNegative(probe.getInitialDelaySeconds());
    errors.at("timeoutSeconds").notNegative(probe.getTimeoutSeconds());
    errors.at("periodSeconds").notNegative(probe.getPeriodSeconds());
    errors.at("successThreshold").notNegative(probe.getSuccessThreshold());
    errors.at("failureThreshold").notNegative(probe.getFailureThreshold());
  }

  private static void toleration(Toleration toleration, FieldErrors errors) {
    boolean exists = toleration.getOperator().equals("Exists");
    if (!toleration.getKey().isEmpty()) {
      errors.at("key").syntax(NameFormat.QUALIFIED, toleration.getKey());
    } else if (!exists) {
      errors
          .at("operator")
          .invalid(
              toleration.getOperator(),
              "operator must be Exists when `key` is empty, which means \"match all values and all keys\"");
    }
    if (exists && !toleration.getValue().isEmpty()) {
      errors
          .at("operator")
          .invalid(toleration.getValue(), "value must be empty when `operator` is 'Exists'");
    }
    if (!toleration.getOperator().isEmpty()) {
      errors.at("operator").oneOf(toleration.getOperator(), "Equal", "Exists");
    }
    if (!toleration.getEffect().isEmpty()) {
      errors
          .at("effect")
          .oneOf(toleration.getEffect(), "NoSchedule", "PreferNoSchedule", "NoExecute");
    }
    if (toleration.hasTolerationSeconds() && !toleration.getEffect().equals(Taints.NO_EXECUTE)) {
      errors
          .at("effect")
          .invalid(
              toleration.getEffect(), "effect must be 'NoExecute' when `tolerationSeconds` is set");
    }
  }

  private static void spread(TopologySpreadConstraint constraint, FieldErrors errors) {
    if (constraint.getMaxSkew() <= 0) {
      errors.at("maxSkew").invalid(constraint.getMaxSkew(), "must be greater than zero");
    }
    if (constraint.getTopologyKey().isEmpty()) {
      errors.at("topologyKey").required("can not be empty");
    }
    errors
        .at("whenUnsatisfiable")
        .oneOf(constraint.getWhenUnsatisfiable(), "DoNotSchedule", "ScheduleAnyway");
    AffinityValidation.selector(constraint.getLabelSelector(), errors.at("labelSelector"));
  }

  /** A pod cannot set the parameters of a kernel namespace that it shares with its host. */
  private static void sysctls(PodSpec spec, FieldErrors errors) {
    for (int i = 0; i < spec.getSecurityContext().getSysctlsCount(); i++) {
      String name = spec.getSecurityContext().getSysctls(i).getName();
      String shared =
          spec.getHostNetwork() && name.matches("net[./].*")
              ? "hostNetwork"
              : spec.getHostIPC() && name.matches("kernel[./](sem|shm.*|msg.*)|fs[./]mqueue[./].*")
                  ? "hostIPC"
                  : "";
      if (!shared.isEmpty()) {
        errors
            .at("securityContext.sysctls", i)
            .at("name")
            .invalid(name, "may not be specified when '" + shared + "' is true");
      }
    }
  }
}
