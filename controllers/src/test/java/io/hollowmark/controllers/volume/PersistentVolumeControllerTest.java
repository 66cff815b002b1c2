package io.hollowmark.controllers.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.VolumeMatching;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PersistentVolumeControllerTest {
  private static final String ZONE = "topology.kubernetes.io/zone";
  private static final String ONCE = "accessModes: [ReadWriteOnce]";
  private final SimulatedCluster cluster = new SimulatedCluster(2);
  private final List<String> nodes = cluster.nodeNames();

  @BeforeEach
  void twoZones() {
    cluster.patch(Kinds.NODE, nodes.get(0), "metadata: {labels: {%s: a}}".formatted(ZONE));
    cluster.patch(Kinds.NODE, nodes.get(1), "metadata: {labels: {%s: b}}".formatted(ZONE));
  }

  @Test
  void bindsTheSmallestVolumeThatSuitsAndReleasesIt() {
    volume("small", "1Gi", "", "a");
    volume("large", "9Gi", "", "a");
    volume("other", "2Gi", "other", "a");
    volume("right", "3Gi", "", "a");
    cluster.advance(1);
    claim("data", "2Gi", "");
    pod("user", "data", "");
    cluster.secondsUntil(() -> cluster.readyPods() == 1);
    assertThat(volumeOf("data")).isEqualTo("right");

    cluster.delete(Kinds.PERSISTENT_VOLUME_CLAIM, "data");
    cluster.advance(5);
    assertThat(phase("right")).isEqualTo("Bound");
    cluster.delete(Kinds.POD, "user");
    cluster.secondsUntil(() -> phase("right").equals("Released"));
    assertThat(cluster.all(Kinds.PERSISTENT_VOLUME_CLAIM)).isEmpty();
  }

  @Test
  void aPodWhoseBoundVolumeIsInAnEmptyZoneStaysPending() {
    volume("disk-1", "1Gi", "disks", "c");
    claim("data", "1Gi", "storageClassName: disks, volumeName: disk-1");
    pod("store", "data", "");
    cluster.advance(25);
    assertThat(cluster.get(Kinds.PERSISTENT_VOLUME_CLAIM, "data").getStatus().getPhase())
        .isEqualTo("Bound");
    assertThat(whyPending("store"))
        .contains("2 node(s) didn't match PersistentVolume's node affinity");
  }

  @Test
  void theSchedulerGivesEachLocalVolumeToOnePod() {
    cluster.create(
        Kinds.STORAGE_CLASS,
        "local",
        "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer");
    volume("in-b", "1Gi", "local", "b");
    claim("one", "1Gi", "storageClassName: local");
    claim("two", "1Gi", "storageClassName: local");
    cluster.advance(20);
    assertThat(phase("in-b")).isEqualTo("Available");
    pod("one", "one", "");
    pod("two", "two", "");
    cluster.advance(10);
    assertThat(cluster.get(Kinds.POD, "one").getSpec().getNodeName()).isEqualTo(nodes.get(1));
    assertThat(whyPending("two"))
        .contains("2 node(s) didn't find available persistent volumes to bind");
  }

  @Test
  void anEphemeralVolumeIsProvisionedWhereTheClassAllowsAndGoesWithItsPod() {
    cluster.create(
        Kinds.STORAGE_CLASS,
        "disks",
        "provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: %s, values: [b]}]}]"
            .formatted(ZONE));
    cluster.create(
        Kinds.POD,
        "p",
        "spec: {containers: [{name: c, image: app}], volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: disks, %s, resources: {requests: {storage: 1Gi}}}}}}]}"
            .formatted(ONCE));
    cluster.secondsUntil(() -> cluster.readyPods() == 1);
    PersistentVolume volume = cluster.get(Kinds.PERSISTENT_VOLUME, volumeOf("p-v"));
    assertThat(nodes)
        .filteredOn(node -> VolumeMatching.reaches(volume, cluster.get(Kinds.NODE, node)))
        .containsExactly(nodes.get(1));
    cluster.delete(Kinds.POD, "p");
    cluster.secondsUntil(() -> cluster.all(Kinds.PERSISTENT_VOLUME).isEmpty());
  }

  @Test
  void aLaterDefaultClassServesAClaimThatOneNodeAtATimeMayMount() {
    cluster.patch(Kinds.NODE, nodes.get(1), "metadata: {labels: {%s: a}}".formatted(ZONE));
    claim("data", "1Gi", "");
    cluster.advance(1);
    cluster.create(
        Kinds.STORAGE_CLASS,
        "disks",
        "metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}, provisioner: disk.example.com");
    pod("old", "data", "nodeSelector: {kubernetes.io/hostname: %s}".formatted(nodes.get(0)));
    cluster.secondsUntil(() -> cluster.readyPods() == 1);
    pod("new", "data", "nodeSelector: {kubernetes.io/hostname: %s}".formatted(nodes.get(1)));
    cluster.advance(30);
    assertThat(cluster.readyPods()).isEqualTo(1);
    assertThat(cluster.all(Kinds.EVENT))
        .extracting(Event::getMessage)
        .contains(
            "Multi-Attach error for volume \""
                + volumeOf("data")
                + "\" Volume is already used by pod(s) old");
    cluster.delete(Kinds.POD, "old");
    cluster.secondsUntil(() -> Pods.ready(cluster.get(Kinds.POD, "new")));
  }

  @Test
  void aNodeTakesNoMoreVolumesThanItsLimitNorOneInlineDiskTwice() {
    cluster.create(
        Kinds.STORAGE_CLASS,
        "disks",
        "provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer");
    nodes.forEach(
        node ->
            cluster.patch(
                Kinds.CSI_NODE,
                node,
                "spec: {drivers: [{name: disk.example.com, nodeID: id, allocatable: {count: 1}}]}"));
    for (String name : List.of("a", "b", "c")) {
      claim(name, "1Gi", "storageClassName: disks");
      pod(name, name, "");
      cluster.create(
          Kinds.POD,
          "inline-" + name,
          "spec: {containers: [{name: c, image: app}], volumes: [{name: v, gcePersistentDisk: {pdName: one}}]}");
    }
    cluster.advance(10);
    assertThat(cluster.readyPods()).isEqualTo(4);
    assertThat(whyPending("c")).contains("2 node(s) exceed max volume count");
    assertThat(whyPending("inline-c")).contains("2 node(s) had no available disk");
  }

  @Test
  void nothingIsProvisionedUnlessTheStandInIsNamed() {
    cluster.restartControllers(List.of("*"));
    cluster.create(Kinds.STORAGE_CLASS, "disks", "provisioner: disk.example.com");
    claim("data", "1Gi", "storageClassName: disks");
    cluster.advance(20);
    assertThat(cluster.all(Kinds.PERSISTENT_VOLUME)).isEmpty();
    cluster.restartControllers(List.of("*", "hollow-provisioner"));
    cluster.secondsUntil(() -> !volumeOf("data").isEmpty());
  }

  @Test
  void theOutOfServiceTaintFreesADeadNodesPodAndVolume() {
    cluster.patch(Kinds.NODE, nodes.get(1), "metadata: {labels: {%s: a}}".formatted(ZONE));
    cluster.create(Kinds.STORAGE_CLASS, "disks", "provisioner: disk.example.com");
    claim("data", "1Gi", "storageClassName: disks");
    pod("old", "data", "nodeSelector: {kubernetes.io/hostname: %s}".formatted(nodes.get(0)));
    cluster.secondsUntil(() -> cluster.readyPods() == 1);
    cluster.stopNodes(List.of(nodes.get(0)));
    cluster.advance(60);
    pod("new", "data", "");
    cluster.advance(30);
    assertThat(cluster.readyPods()).isZero();
    cluster.patch(
        Kinds.NODE,
        nodes.get(0),
        "spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}");
    assertThat(cluster.secondsUntil(() -> cluster.readyPods() == 1)).isLessThan(120);
    assertThat(cluster.get(Kinds.POD, "old")).isNull();
  }

  private void volume(String name, String size, String storageClass, String zone) {
    cluster.create(
        Kinds.PERSISTENT_VOLUME,
        name,
        "spec: {%s, capacity: {storage: %s}, storageClassName: '%s', local: {path: /mnt/disk}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}}"
            .formatted(ONCE, size, storageClass, ZONE, zone));
  }

  private void claim(String name, String size, String spec) {
    cluster.create(
        Kinds.PERSISTENT_VOLUME_CLAIM,
        name,
        "spec: {%s, resources: {requests: {storage: %s}}, %s}".formatted(ONCE, size, spec));
  }

  private void pod(String name, String claim, String spec) {
    cluster.create(
        Kinds.POD,
        name,
        "spec: {containers: [{name: c, image: app, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, persistentVolumeClaim: {claimName: %s}}], %s}"
            .formatted(claim, spec));
  }

  private String volumeOf(String claim) {
    return cluster.get(Kinds.PERSISTENT_VOLUME_CLAIM, claim).getSpec().getVolumeName();
  }

  private String phase(String volume) {
    return cluster.get(Kinds.PERSISTENT_VOLUME, volume).getStatus().getPhase();
  }

  private String whyPending(String pod) {
    return Pods.condition(cluster.get(Kinds.POD, pod), "PodScheduled").orElseThrow().getMessage();
  }
}
