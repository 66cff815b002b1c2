package io.hollowmark.conformance.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Message;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.yaml.YamlFile;
import java.util.List;
import java.util.random.RandomGenerator;

/** A workload of a random kind and shape, as its user wants it to be. */
final class RandomWorkload {
  private static final List<Kind<?>> KINDS =
      List.of(Kinds.DAEMON_SET, Kinds.DEPLOYMENT, Kinds.DEPLOYMENT, Kinds.STATEFUL_SET, Kinds.JOB);

  final String name;
  final Kind<?> kind;
  private final int maxUnavailable;
  private final int maxSurge;
  private final int readySeconds;
  private final int stopSeconds;
  private int replicas;
  private int revision = 1;

  RandomWorkload(String name, int nodes, RandomGenerator random) {
    this.name = name;
    kind = KINDS.get(random.nextInt(KINDS.size()));
    maxUnavailable =
        kind.equals(Kinds.STATEFUL_SET)
            ? 1
            : random.nextInt(kind.equals(Kinds.DEPLOYMENT) ? 0 : 1, 3);
    maxSurge = maxUnavailable == 0 ? 1 : random.nextInt(2);
    readySeconds = random.nextInt(4);
    stopSeconds = random.nextInt(4);
    replicas = kind.equals(Kinds.DAEMON_SET) ? nodes : random.nextInt(1, 6);
  }

  boolean rolls() {
    return !kind.equals(Kinds.JOB);
  }

  boolean scales() {
    return rolls() && !kind.equals(Kinds.DAEMON_SET);
  }

  void roll() {
    revision++;
  }

  void scale(int count) {
    replicas = count;
  }

  int leastReady() {
    return replicas - maxUnavailable;
  }

  /**
   * Whether its status says that it is complete, and these pods, which are all of its own, agree.
   */
  boolean settled(Message stored, List<Pod> pods) {
    List<Pod> active = pods.stream().filter(pod -> !Pods.finished(pod)).toList();
    return RolloutStatus.of(stored).orElseThrow().complete()
        && active.size() == (rolls() ? replicas : 0)
        && active.stream()
            .allMatch(
                pod ->
                    Pods.ready(pod)
                        && !Pods.terminating(pod)
                        && pod.getSpec().getContainers(0).getImage().equals(image()));
  }

  JsonNode manifest() {
    String shape =
        switch (kind.name()) {
          case "DaemonSet" ->
              "updateStrategy: {rollingUpdate: {maxUnavailable: %d}}".formatted(maxUnavailable);
          case "Deployment" ->
              "replicas: %d, strategy: {rollingUpdate: {maxUnavailable: %d, maxSurge: %d}}"
                  .formatted(replicas, maxUnavailable, maxSurge);
          case "StatefulSet" -> "replicas: " + replicas;
          default -> "completions: %d, parallelism: 2, backoffLimit: 1000".formatted(replicas);
        };
    // The requests are large enough to fill some nodes. Daemon pods ask for nothing, so they always
    // fit.
    return YamlFile.parse(
            name,
            """
        {apiVersion: %s, kind: %s, metadata: {name: %s, namespace: default}, spec: {%s, %s
         template: {metadata: {labels: {app: %s}, annotations: {hollowmark.io/ready-delay: %ds, hollowmark.io/stop-delay: %ds%s}},
          spec: {%s containers: [{name: c, image: "%s", resources: {requests: {cpu: %d}}}]}}}}
        """
                .formatted(
                    kind.apiVersion(),
                    kind.name(),
                    name,
                    shape,
                    rolls() ? "selector: {matchLabels: {app: " + name + "}}," : "",
                    name,
                    readySeconds,
                    stopSeconds,
                    rolls() ? "" : ", hollowmark.io/run-for: 5s",
                    rolls() ? "" : "restartPolicy: Never,",
                    image(),
                    kind.equals(Kinds.DAEMON_SET) ? 0 : 1))
        .toJson();
  }

  private String image() {
    return "app:" + revision;
  }
}
