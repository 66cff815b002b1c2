package io.hollowmark.apiserver.builtin;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.core.v1.ServicePort;
import io.hollowmark.k8s.core.v1.ServiceSpec;
import io.hollowmark.k8s.core.v1.ServiceSpecOrBuilder;
import io.hollowmark.kube.object.IntOrPercent;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** A Service is single-stack IPv4, and keeps the address and the node ports that it was given. */
final class ServiceStrategy implements Strategy<Service> {
  @Override
  public Service defaults(Service service) {
    Service.Builder out = service.toBuilder();
    ServiceSpec.Builder spec = out.getSpecBuilder();
    if (spec.getType().isEmpty()) {
      spec.setType("ClusterIP");
    }
    if (spec.getSessionAffinity().isEmpty()) {
      spec.setSessionAffinity("None");
    }
    if (spec.getSessionAffinity().equals("None")) {
      spec.clearSessionAffinityConfig();
    } else if (!spec.getSessionAffinityConfig().getClientIP().hasTimeoutSeconds()) {
      spec.getSessionAffinityConfigBuilder().getClientIPBuilder().setTimeoutSeconds(10_800);
    }
    for (ServicePort.Builder port : spec.getPortsBuilderList()) {
      if (port.getProtocol().isEmpty()) {
        port.setProtocol("TCP");
      }
      if (port.getTargetPort().getIntVal() == 0 && port.getTargetPort().getStrVal().isEmpty()) {
        port.setTargetPort(IntOrPercent.of(port.getPort()));
      }
    }
    if (external(spec) && spec.getExternalTrafficPolicy().isEmpty()) {
      spec.setExternalTrafficPolicy("Cluster");
    }
    if (spec.getType().equals("LoadBalancer") && !spec.hasAllocateLoadBalancerNodePorts()) {
      spec.setAllocateLoadBalancerNodePorts(true);
    }
    if (!shortName(spec)) {
      if (!spec.hasInternalTrafficPolicy()) {
        spec.setInternalTrafficPolicy("Cluster");
      }
      if (spec.getClusterIP().isEmpty() && spec.getClusterIPsCount() > 0) {
        spec.setClusterIP(spec.getClusterIPs(0));
      }
      if (!spec.getClusterIP().isEmpty()) {
        spec.clearClusterIPs().addClusterIPs(spec.getClusterIP());
      }
      if (!spec.hasIpFamilyPolicy()) {
        spec.setIpFamilyPolicy(addressless(spec) ? "RequireDualStack" : "SingleStack");
      }
      if (spec.getIpFamiliesCount() == 0) {
        spec.addIpFamilies("IPv4");
      }
      if (addressless(spec)
          && !spec.getIpFamilyPolicy().equals("SingleStack")
          && spec.getIpFamiliesCount() == 1) {
        spec.addIpFamilies(spec.getIpFamilies(0).equals("IPv4") ? "IPv6" : "IPv4");
      }
    }
    return out.build();
  }

  @Override
  public Service prepareForUpdate(Service before, Service after) {
    ServiceSpec old = before.getSpec();
    Service.Builder out = after.toBuilder();
    ServiceSpec.Builder spec = out.getSpecBuilder();
    if (shortName(spec) && !shortName(old)) {
      spec.clearIpFamilies().clearIpFamilyPolicy().clearInternalTrafficPolicy();
      if (spec.getClusterIP().equals(old.getClusterIP())) {
        spec.clearClusterIP().clearClusterIPs();
      }
    } else if (spec.getClusterIP().isEmpty()) {
      spec.setClusterIP(old.getClusterIP()).addAllClusterIPs(old.getClusterIPsList());
    }
    if (onNodes(old)) {
      Map<String, Integer> held = new LinkedHashMap<>();
      old.getPortsList().forEach(port -> held.put(port.getName(), port.getNodePort()));
      Set<Integer> asked =
          spec.getPortsList().stream().map(ServicePort::getNodePort).collect(toImmutableSet());
      for (ServicePort.Builder port : spec.getPortsBuilderList()) {
        int earlier = held.getOrDefault(port.getName(), 0);
        if (!onNodes(spec) && held.containsValue(port.getNodePort())) {
          port.clearNodePort();
        } else if (onNodes(spec) && port.getNodePort() == 0 && !asked.contains(earlier)) {
          port.setNodePort(earlier);
        }
      }
    }
    if (external(old) && !external(spec)) {
      spec.clearExternalTrafficPolicy();
    }
    if (!spec.getType().equals("LoadBalancer")) {
      spec.clearAllocateLoadBalancerNodePorts();
    }
    return out.build();
  }

  @Override
  public void validate(Service service, FieldErrors errors) {
    ServiceSpec spec = service.getSpec();
    boolean headless = spec.getClusterIP().equals("None");
    errors
        .at("spec.type")
        .oneOf(spec.getType(), "ClusterIP", "ExternalName", "LoadBalancer", "NodePort");
    errors.at("spec.selector").labels(spec.getSelectorMap());
    errors.at("spec.sessionAffinity").oneOf(spec.getSessionAffinity(), "ClientIP", "None");
    if (shortName(spec) && spec.getExternalName().isEmpty()) {
      errors.at("spec.externalName").required("");
    }
    if (shortName(spec) && !spec.getClusterIP().isEmpty()) {
      errors.at("spec.clusterIPs").forbidden("may not be set for ExternalName services");
    }
    if (headless && onNodes(spec)) {
      errors
          .at("spec.clusterIPs", 0)
          .invalid("None", "may not be set to 'None' for " + spec.getType() + " services");
    }
    if (!headless && !shortName(spec)) {
      if (spec.getPortsCount() == 0) {
        errors.at("spec.ports").required("");
      }
      if (spec.getIpFamilyPolicy().equals("RequireDualStack")) {
        errors
            .at("spec.ipFamilyPolicy")
            .invalid("RequireDualStack", "this cluster is not configured for dual-stack services");
      } else if (spec.getIpFamiliesList().contains("IPv6")) {
        errors
            .at("spec.ipFamilies", spec.getIpFamiliesList().indexOf("IPv6"))
            .invalid("IPv6", "not configured on this cluster");
      }
    }
    Set<String> names = new LinkedHashSet<>();
    Set<String> numbers = new LinkedHashSet<>();
    for (int i = 0; i < spec.getPortsCount(); i++) {
      ServicePort port = spec.getPorts(i);
      FieldErrors here = errors.at("spec.ports", i);
      if (spec.getPortsCount() > 1 || !port.getName().isEmpty()) {
        here.at("name").name(NameFormat.LABEL, port.getName());
      }
      if (!port.getName().isEmpty() && !names.add(port.getName())) {
        here.at("name").duplicate(port.getName());
      }
      here.at("port").port(port.getPort());
      if (port.getTargetPort().getType() == 0) {
        here.at("targetPort").port(port.getTargetPort().getIntVal());
      }
      here.at("protocol").oneOf(port.getProtocol(), "SCTP", "TCP", "UDP");
      if (!numbers.add(port.getPort() + port.getProtocol())) {
        here.duplicate(port.getPort());
      }
      if (port.getNodePort() != 0 && spec.getType().equals("ClusterIP")) {
        here.at("nodePort").forbidden("may not be used when `type` is 'ClusterIP'");
      }
    }
  }

  @Override
  public void validateUpdate(Service before, Service after, FieldErrors errors) {
    if (!shortName(before.getSpec())
        && !shortName(after.getSpec())
        && !before.getSpec().getClusterIP().equals(after.getSpec().getClusterIP())) {
      errors
          .at("spec.clusterIPs", 0)
          .invalid(after.getSpec().getClusterIP(), "may not change once set");
    }
  }

  private static boolean shortName(ServiceSpecOrBuilder spec) {
    return spec.getType().equals("ExternalName");
  }

  private static boolean onNodes(ServiceSpecOrBuilder spec) {
    return spec.getType().equals("NodePort") || spec.getType().equals("LoadBalancer");
  }

  private static boolean external(ServiceSpecOrBuilder spec) {
    return onNodes(spec) || (!shortName(spec) && spec.getExternalIPsCount() > 0);
  }

  private static boolean addressless(ServiceSpecOrBuilder spec) {
    return spec.getClusterIP().equals("None") && spec.getSelectorCount() == 0;
  }
}
