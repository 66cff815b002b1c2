package io.hollowmark.scenario.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.Taints;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Adds the run's label to a manifest, and to the templates of the pods and claims that it will
 * make.
 *
 * @param nodeSelector the labels of the nodes to keep its pods on; empty if all are the run's
 * @param shared whether the cluster may hold objects of the user's own
 */
public record RunLabels(String runId, Map<String, String> nodeSelector, boolean shared) {
  static final Set<String> PLAIN_SELECTORS = ImmutableSet.of("Service", "ReplicationController");

  /** Where each kind that acts on the pods it selects has its selector. */
  private static final Map<String, String> SELECTORS =
      ImmutableMap.of(
          "Deployment",
          "/spec/selector/matchLabels",
          "ReplicaSet",
          "/spec/selector/matchLabels",
          "DaemonSet",
          "/spec/selector/matchLabels",
          "StatefulSet",
          "/spec/selector/matchLabels",
          "Job",
          "/spec/selector/matchLabels",
          "ReplicationController",
          "/spec/selector",
          "PodDisruptionBudget",
          "/spec/selector/matchLabels",
          "NetworkPolicy",
          "/spec/podSelector/matchLabels");

  private static final List<String> TEMPLATES =
      List.of("/spec/template", "/spec/jobTemplate/spec/template");

  void apply(ObjectNode object) {
    // What a saved object says of its former life would be refused, or mislead.
    object
        .withObjectProperty("metadata")
        .remove(
            List.of(
                "resourceVersion",
                "uid",
                "creationTimestamp",
                "generation",
                "managedFields",
                "selfLink",
                "ownerReferences"));
    label(object);
    object.at("/spec/volumeClaimTemplates").forEach(claim -> label((ObjectNode) claim));
    for (ObjectNode pod : pods(object)) {
      label(pod);
      if (!nodeSelector.isEmpty()) {
        nodeSelector.forEach(pod.withObject("/spec/nodeSelector")::put);
        pod.withArray("/spec/tolerations")
            .addObject()
            .put("key", HollowLabels.NODE)
            .put("operator", "Exists")
            .put("effect", Taints.NO_SCHEDULE);
      }
    }
    if (shared) {
      narrowSelector(object);
    }
  }

  /** The object itself if it is a pod, or else its pod templates. */
  static List<ObjectNode> pods(JsonNode object) {
    return Stream.concat(Stream.of(object), TEMPLATES.stream().map(object::at))
        .filter(part -> part.at("/spec/containers").isArray())
        .map(ObjectNode.class::cast)
        .toList();
  }

  /** So that it adopts and governs no pod, ReplicaSet or revision but the run's. */
  private void narrowSelector(ObjectNode object) {
    String kind = object.path("kind").asText();
    JsonNode stated = object.at("/spec/selector");
    // An absent selector selects nothing, or is made up from the stamped template; but a
    // NetworkPolicy without one, and a budget with an empty one, select every pod.
    boolean selects =
        !stated.isEmpty()
            || kind.equals("NetworkPolicy")
            || (kind.equals("PodDisruptionBudget") && stated.isObject());
    if (selects
        && SELECTORS.containsKey(kind)
        && Kinds.find(object.path("apiVersion").asText(), kind).isPresent()) {
      object.withObject(SELECTORS.get(kind)).put(HollowLabels.RUN, runId);
    }
  }

  private void label(ObjectNode object) {
    object.withObject("/metadata/labels").put(HollowLabels.RUN, runId);
  }
}
