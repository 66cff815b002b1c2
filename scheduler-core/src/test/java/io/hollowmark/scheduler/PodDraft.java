package io.hollowmark.scheduler;

import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.yaml.YamlFile;

/** Builds a pod with one container. Its uid is its name. */
final class PodDraft {
  private final Pod.Builder pod = Pod.newBuilder();

  private PodDraft() {}

  static PodDraft pod(String name) {
    PodDraft draft = new PodDraft();
    draft.pod.getMetadataBuilder().setNamespace("default").setName(name).setUid(name);
    draft
        .pod
        .getSpecBuilder()
        .setSchedulerName("default-scheduler")
        .addContainers(Container.newBuilder().setName("main").setImage("app:1"));
    return draft;
  }

  PodDraft cpu(int cores) {
    return requesting("cpu", Integer.toString(cores));
  }

  PodDraft requesting(String resource, String amount) {
    pod.getSpecBuilder()
        .getContainersBuilder(0)
        .getResourcesBuilder()
        .putRequests(resource, Quantities.parse(amount));
    return this;
  }

  /** With so many cores and a gigabyte, as both requests and limits. */
  PodDraft guaranteed(int cores) {
    var resources =
        cpu(cores)
            .requesting("memory", "1Gi")
            .pod
            .getSpecBuilder()
            .getContainersBuilder(0)
            .getResourcesBuilder();
    resources.putAllLimits(resources.getRequestsMap());
    return this;
  }

  PodDraft hostPort(int port) {
    pod.getSpecBuilder()
        .getContainersBuilder(0)
        .addPortsBuilder()
        .setHostPort(port)
        .setContainerPort(port)
        .setProtocol("TCP");
    return this;
  }

  PodDraft priority(int priority) {
    pod.getSpecBuilder().setPriority(priority);
    return this;
  }

  PodDraft label(String key, String value) {
    pod.getMetadataBuilder().putLabels(key, value);
    return this;
  }

  PodDraft on(String node) {
    pod.getSpecBuilder().setNodeName(node);
    return this;
  }

  PodDraft claiming(String claim) {
    return spec("{volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]}");
  }

  /** Adds these fields, in YAML, to the spec. */
  PodDraft spec(String yaml) {
    return with("{spec: " + yaml + "}");
  }

  /** Adds these fields, in YAML, to the pod. */
  PodDraft with(String yaml) {
    pod.mergeFrom(YamlFile.parse("pod", yaml).object(Kinds.POD));
    return this;
  }

  Pod build() {
    return pod.build();
  }
}
