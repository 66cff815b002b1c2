package io.hollowmark.scheduler;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Quantities;

/** Builds a node with 4 cores, 16 GiB and room for 110 pods. */
final class NodeDraft {
  private final Node.Builder node = Node.newBuilder();

  private NodeDraft() {}

  static NodeDraft node(String name) {
    NodeDraft draft = new NodeDraft();
    draft.node.getMetadataBuilder().setName(name);
    return draft
        .label("kubernetes.io/hostname", name)
        .cpu(4)
        .offering("memory", "16Gi")
        .offering("pods", "110");
  }

  NodeDraft cpu(int cores) {
    return offering("cpu", Integer.toString(cores));
  }

  NodeDraft offering(String resource, String amount) {
    node.getStatusBuilder().putAllocatable(resource, Quantities.parse(amount));
    return this;
  }

  NodeDraft label(String key, String value) {
    node.getMetadataBuilder().putLabels(key, value);
    return this;
  }

  NodeDraft zone(String zone) {
    return label("topology.kubernetes.io/zone", zone);
  }

  NodeDraft tainted() {
    node.getSpecBuilder().addTaintsBuilder().setKey("dedicated").setEffect("NoSchedule");
    return this;
  }

  NodeDraft cordoned() {
    node.getSpecBuilder().setUnschedulable(true);
    return this;
  }

  Node build() {
    return node.build();
  }
}
