package io.hollowmark.node.fidelity;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.EnvVar;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Probe;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.FromJson;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Turns the manifests of the recordings into pods that behave as their containers did. */
public final class RecordedPods {
  /** The recordings in which the image was not on the node yet. */
  public static final Set<String> PULLED = Set.of("pod-image-pulled", "pod-projected-token");

  private RecordedPods() {}

  /** The manifest's pod, or the one that its controller would make. */
  static Pod pod(JsonNode manifest, String recording) {
    String kind = manifest.get("kind").asText();
    Pod.Builder pod =
        FromJson.LENIENT
            .object(Kinds.POD, kind.equals("Pod") ? manifest : manifest.at("/spec/template"))
            .toBuilder();
    ObjectMeta.Builder metadata = pod.getMetadataBuilder().setNamespace(recording).setName("p");
    if (kind.equals("Job")) {
      metadata
          .addOwnerReferencesBuilder()
          .setApiVersion("batch/v1")
          .setKind("Job")
          .setName("w")
          .setUid("job")
          .setController(true);
    }
    if (pod.getSpec().containsNodeSelector("kubernetes.io/hostname")) {
      pod.getSpecBuilder().putNodeSelector("kubernetes.io/hostname", recording + "-0");
    }
    if (!pod.getSpec().getNodeName().isEmpty()) {
      pod.getSpecBuilder().setNodeName(recording + "-0");
    }
    for (Container container :
        Iterables.concat(
            pod.getSpec().getInitContainersList(), pod.getSpec().getContainersList())) {
      behaviour(container, PULLED.contains(recording))
          .forEach(
              (key, value) ->
                  metadata.putAnnotations(
                      "hollowmark.io/" + key + "." + container.getName(), value));
    }
    return pod.build();
  }

  public static Pod plain(String namespace, String name) {
    Pod.Builder pod = Pod.newBuilder().setMetadata(ObjectMetas.named(namespace, name));
    pod.getSpecBuilder().addContainersBuilder().setName("app").setImage("example.test/app:1");
    return pod.build();
  }

  /**
   * The recordings' stand-in runtime took its orders from the environment and from probe commands.
   */
  private static Map<String, String> behaviour(Container container, boolean pulled) {
    Map<String, String> settings = new HashMap<>();
    for (EnvVar order : container.getEnvList()) {
      switch (order.getName()) {
        case "RUN_MS" -> settings.put("run-for", order.getValue() + "ms");
        case "STOP_MS" -> settings.put("stop-delay", order.getValue() + "ms");
        default -> settings.put("exit-code", order.getValue());
      }
    }
    if (pulled || container.getImage().contains("missing")) {
      settings.put("image-pull", pulled ? "2s" : "fail");
    }
    if (container.hasReadinessProbe()) {
      settings.put("ready-delay", argument(container.getReadinessProbe(), 1));
      settings.put("unready-after", argument(container.getReadinessProbe(), 2));
    }
    if (container.hasLivenessProbe()) {
      settings.put("liveness-fails-after", argument(container.getLivenessProbe(), 2));
    }
    return settings;
  }

  private static String argument(Probe probe, int index) {
    return probe.getHandler().getExec().getCommand(index) + "s";
  }
}
