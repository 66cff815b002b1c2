package io.hollowmark.conformance.controllers;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.yaml.YamlFile;
import java.util.List;

/**
 * A cluster with a DaemonSet, a Deployment behind a Service and a StatefulSet, for tests of the
 * controllers.
 */
final class Workbench {
  private static final String TEMPLATE =
      "selector: {matchLabels: {app: %1$s}}, template: {metadata: {labels: {app: %1$s}, annotations: {hollowmark.io/start-delay: 300ms}}, spec: {containers: [{name: c, image: pause}]}}";

  private final ApiClient client;

  Workbench(ApiClient client) {
    this.client = client;
  }

  void workload(Kind<?> kind, String name, String spec) {
    create(kind, name, spec + ", " + TEMPLATE.formatted(name));
  }

  <T extends Message> void create(Kind<T> kind, String name, String spec) {
    T object =
        YamlFile.parse(
                name,
                "{metadata: {namespace: default, name: %s}, spec: {%s}}".formatted(name, spec))
            .object(kind);
    client.loop().await(() -> client.create(kind, object));
  }

  void patch(Kind<?> kind, String name, String yaml) {
    client
        .loop()
        .await(
            () ->
                client
                    .patch(
                        kind,
                        ObjectMetas.named("default", name),
                        PatchType.MERGE,
                        YamlFile.parse(name, yaml).toJson())
                    .mapEmpty());
  }

  void newTemplate(Kind<?> kind, String name, int version) {
    patch(kind, name, "spec: {template: {metadata: {annotations: {version: v" + version + "}}}}");
  }

  void delete(Kind<?> kind, ObjectMeta object) {
    client.loop().await(() -> client.delete(kind, object));
  }

  <T extends Message> List<T> all(Kind<T> kind) {
    return client.loop().await(() -> client.list(kind, Query.in("default")));
  }

  List<Pod> pods(String app) {
    return all(Kinds.POD).stream()
        .filter(pod -> pod.getMetadata().getLabelsOrThrow("app").equals(app))
        .toList();
  }
}
