package io.hollowmark.apiserver.builtin;

import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.k8s.core.v1.Taint;
import java.util.LinkedHashSet;
import java.util.Set;

/** A node starts with the not-ready taint, and keeps the pod range that it is given. */
final class NodeStrategy implements Strategy<Node> {
  @Override
  public Node defaults(Node node) {
    NodeSpec spec = node.getSpec();
    Node.Builder out = node.toBuilder();
    if (spec.getPodCIDR().isEmpty() && spec.getPodCIDRsCount() > 0) {
      out.getSpecBuilder().setPodCIDR(spec.getPodCIDRs(0));
    } else if (!spec.getPodCIDR().isEmpty()
        && spec.getPodCIDRsList().indexOf(spec.getPodCIDR()) != 0) {
      out.getSpecBuilder().clearPodCIDRs().addPodCIDRs(spec.getPodCIDR());
    }
    return withAllocatable(out.build());
  }

  @Override
  public Node prepareForStatusUpdate(Node before, Node after) {
    return withAllocatable(after);
  }

  @Override
  public void validate(Node node, FieldErrors errors) {
    for (int i = 0; i < node.getSpec().getPodCIDRsCount(); i++) {
      if (!isRange(node.getSpec().getPodCIDRs(i))) {
        errors
            .at("spec.podCIDRs", i)
            .invalid(
                node.getSpec().getPodCIDRs(i),
                "must be a valid CIDR value, such as 10.9.8.0/24 or 2001:db8::/64");
      }
    }
    Set<String> seen = new LinkedHashSet<>();
    for (int i = 0; i < node.getSpec().getTaintsCount(); i++) {
      Taint taint = node.getSpec().getTaints(i);
      // Upstream reports taints under the metadata.
      FieldErrors here = errors.at("metadata.taints", i);
      here.at("key").syntax(NameFormat.QUALIFIED, taint.getKey());
      here.at("value").syntax(NameFormat.LABEL_VALUE, taint.getValue());
      here.at("effect").oneOf(taint.getEffect(), "NoSchedule", "PreferNoSchedule", "NoExecute");
      if (!seen.add(identity(taint))) {
        here.duplicate(taint);
      }
    }
    PodValidation.quantities(node.getStatus().getCapacityMap(), errors, "status.capacity");
    PodValidation.quantities(node.getStatus().getAllocatableMap(), errors, "status.allocatable");
  }

  @Override
  public void validateUpdate(Node before, Node after, FieldErrors errors) {
    if (before.getSpec().getPodCIDRsCount() > 0
        && !before.getSpec().getPodCIDRsList().equals(after.getSpec().getPodCIDRsList())) {
      errors
          .at("spec.podCIDRs")
          .forbidden("node updates may not change podCIDR except from \"\" to valid");
    }
  }

  private static boolean isRange(String text) {
    int slash = text.indexOf('/');
    Integer bits = Ints.tryParse(text.substring(slash + 1));
    return slash > 0
        && bits != null
        && InetAddresses.isInetAddress(text.substring(0, slash))
        && bits >= 0
        && bits <= (text.contains(":") ? 128 : 32);
  }

  private static String identity(Taint taint) {
    return taint.getKey() + ":" + taint.getEffect();
  }

  private static Node withAllocatable(Node node) {
    NodeStatus status = node.getStatus();
    return status.getAllocatableCount() > 0
        ? node
        : node.toBuilder()
            .setStatus(status.toBuilder().putAllAllocatable(status.getCapacityMap()))
            .build();
  }
}
