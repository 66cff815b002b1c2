package io.hollowmark.scheduler;

import static io.hollowmark.scheduler.NodeDraft.node;
import static io.hollowmark.scheduler.PodDraft.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.kube.object.Kinds;
import java.util.List;
import org.junit.jupiter.api.Test;

class VolumesTest {
  private final Rig rig = new Rig().put(node("a").zone("east"), node("b").zone("west"));

  @Test
  void podWaitsForItsClaimAndThenFollowsTheVolume() {
    rig.put(pod("db").claiming("data"));
    assertThat(rig.message("db")).contains("persistentvolumeclaim \"data\" not found");
    rig.put(Kinds.PERSISTENT_VOLUME_CLAIM, "{metadata: {namespace: default, name: data}}");
    assertThat(rig.message("db")).contains("pod has unbound immediate PersistentVolumeClaims");

    rig.put(pod("ballast").cpu(3).on("b"));
    bind(
        "data",
        "ReadWriteOnce",
        "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [west]}]}]}}}, metadata: {name: data}");
    assertThat(rig.bound).containsEntry("db", "b");
  }

  @Test
  void zoneLabelOfAVolumeIsKept() {
    bind(
        "data",
        "ReadWriteOnce",
        "metadata: {name: data, labels: {topology.kubernetes.io/zone: north}}");
    assertThat(rig.put(pod("db").claiming("data")).message("db"))
        .contains("2 node(s) had no available volume zone");
  }

  @Test
  void singlePodClaimServesOnePodAtATime() {
    bind("data", "ReadWriteOncePod", "metadata: {name: data}");
    assertThat(rig.put(pod("one").claiming("data"), pod("two").claiming("data")).bound)
        .containsOnlyKeys("one");
    assertThat(rig.delete("one").bound).containsKey("two");
  }

  @Test
  void nodeTakesNoMoreVolumesThanItsDriverAllows() {
    rig.put(
        Kinds.CSI_NODE,
        "{metadata: {name: a}, spec: {drivers: [{name: disk, allocatable: {count: 1}}]}}");
    for (String name : List.of("one", "two")) {
      bind(
          name,
          "ReadWriteOnce",
          "metadata: {name: %s}, spec: {csi: {driver: disk, volumeHandle: %s}}"
              .formatted(name, name));
      rig.put(pod(name).claiming(name).spec("{nodeSelector: {kubernetes.io/hostname: a}}"));
    }
    assertThat(rig.bound).containsOnlyKeys("one");
    assertThat(rig.message("two")).contains("1 node(s) exceed max volume count");
  }

  @Test
  void resourceClaimsAreRefusedInSoManyWords() {
    assertThat(
            rig.put(pod("gpu").spec("{resourceClaims: [{name: gpu, resourceClaimName: gpu}]}"))
                .message("gpu"))
        .contains("does not support dynamic resource allocation");
  }

  private void bind(String name, String mode, String volume) {
    rig.put(Kinds.PERSISTENT_VOLUME, "{" + volume + "}");
    rig.put(
        Kinds.PERSISTENT_VOLUME_CLAIM,
        "{metadata: {namespace: default, name: %s, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: %s, accessModes: [%s]}}"
            .formatted(name, name, mode));
  }
}
