package io.hollowmark.scale.steps;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.kube.placement.Taints;
import java.util.List;
import java.util.stream.Stream;

/**
 * Marks a manifest as the run's, down to the pods and claims that it will make.
 *
 * @param hollowOnly whether to keep its pods off real nodes
 */
public record Stamp(String runId, boolean hollowOnly) {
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
    Stream.concat(Stream.of(object), TEMPLATES.stream().map(object::at))
        .filter(part -> part.at("/spec/containers").isArray())
        .map(ObjectNode.class::cast)
        .forEach(
            pod -> {
              label(pod);
              if (hollowOnly) {
                pod.withObject("/spec/nodeSelector").put(Marks.NODE, "true");
                pod.withArray("/spec/tolerations")
                    .addObject()
                    .put("key", Marks.NODE)
                    .put("operator", "Exists")
                    .put("effect", Taints.NO_SCHEDULE);
              }
            });
  }

  private void label(ObjectNode object) {
    object.withObject("/metadata/labels").put(Marks.RUN, runId);
  }
}
