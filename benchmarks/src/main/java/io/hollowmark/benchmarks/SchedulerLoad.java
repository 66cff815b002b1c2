package io.hollowmark.benchmarks;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.yaml.YamlFile;
import java.util.Map;

/**
 * The sorts of pod that the scheduler's benchmarks place, and the nodes that they place them on.
 */
enum SchedulerLoad {
  PLAIN("plain pods", "{}"),
  DAEMON("daemon pods", "{}"),
  SPREAD(
      "pods spread over zones",
      "{topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: load}}}]}"),
  ANTI_AFFINITY(
      "pods with anti-affinity",
      "{affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: load}}}]}}}");

  static final int NODES = 5000;
  private static final int ZONES = 3;
  private static final Pod TEMPLATE =
      YamlFile.parse(
              "pod",
              """
      metadata: {labels: {app: load}}
      spec:
        schedulerName: default-scheduler
        containers: [{name: main, image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: 100m, memory: 128Mi}}}]
      """)
          .object(Kinds.POD);

  final String description;
  private final PodSpec rules;

  SchedulerLoad(String description, String rules) {
    this.description = description;
    this.rules = (PodSpec) YamlFile.parse("rules", rules).message(PodSpec.newBuilder());
  }

  /** A Ready node without an address. */
  static Node node(int index) {
    String name = nodeName(index);
    Map<String, Quantity> size =
        Map.of(
            "cpu",
            Quantities.parse("32"),
            "memory",
            Quantities.parse("256Gi"),
            "pods",
            Quantities.parse("110"));
    Node.Builder node = Node.newBuilder();
    node.getMetadataBuilder()
        .setName(name)
        .putLabels(HollowLabels.NODE, "true")
        .putLabels(WellKnownLabels.HOSTNAME, name)
        .putLabels(WellKnownLabels.ZONE, "zone-" + index % ZONES);
    node.getStatusBuilder()
        .putAllCapacity(size)
        .putAllAllocatable(size)
        .addConditionsBuilder()
        .setType("Ready")
        .setStatus("True");
    return node.build();
  }

  static String nodeName(int index) {
    return "node-" + index;
  }

  /** A daemon pod is for the node of the same index. */
  Pod pod(String namespace, int index) {
    Pod.Builder pod = TEMPLATE.toBuilder().mergeSpec(rules);
    pod.getMetadataBuilder().setNamespace(namespace).setName("pod-" + index);
    if (this == DAEMON) {
      pod.getSpecBuilder()
          .getAffinityBuilder()
          .getNodeAffinityBuilder()
          .setRequiredDuringSchedulingIgnoredDuringExecution(NodeMatching.only(nodeName(index)));
    }
    return pod.build();
  }
}
