package io.hollowmark.explain;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Claims and volumes as upstream's scheduler and controllers leave them. */
class StorageTest {
  private static final String UNBOUND = "pod has unbound immediate PersistentVolumeClaims";
  private static final String CONFLICT = "2 node(s) had volume node affinity conflict";
  private static final String CLAIM =
      "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default, creationTimestamp: @-60}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}";
  private static final String DISKS = "{spec: {storageClassName: disks}}";
  private static final String BOUND = "{spec: {volumeName: disk-1}, status: {phase: Bound}}";
  private static final String CLASS =
      "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: disk.example.test}";
  private static final String VOLUME =
      "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-1}, spec: {storageClassName: disks, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: disk.example.test}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [zone-c]}]}]}}}}";
  private static final String IN_ZONE = "{metadata: {labels: {zone: zone-c}}}";
  private static final String MOUNTS =
      "{spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}";

  @Test
  void missingClassIsToldFromAMissingDefault() {
    says(
        refused(UNBOUND).add(CLASS).add(CLAIM, "{spec: {storageClassName: fast}}"),
        "no-storage-class",
        "fast, which does not exist",
        "The classes are disks");
    says(
        refused(UNBOUND).add(CLASS).add(CLAIM),
        "no-storage-class",
        "none is the default",
        "is-default-class=true");
  }

  @Test
  void volumeThatDoesNotFitIsNamedWithTheReason() {
    says(
        refused(UNBOUND).add(VOLUME).add(CLAIM, DISKS),
        "no-volume",
        "disk-1 has only 1Gi",
        "at least 5Gi");
    says(
        refused(UNBOUND)
            .add(
                VOLUME,
                "{spec: {claimRef: {namespace: default, name: data, uid: earlier}}, status: {phase: Released}}")
            .add(CLAIM, DISKS),
        "no-volume",
        "disk-1 is Released");
  }

  @Test
  void provisionerIsBlamedOnlyOnceItHasHadTime() {
    says(
        refused(UNBOUND).add(CLASS).add(CLAIM, DISKS),
        "no-volume",
        "provisioner disk.example.test is installed");
    assertThat(
            refused(UNBOUND)
                .add(CLASS)
                .add(CLAIM, DISKS, "{metadata: {creationTimestamp: @-3}}")
                .findings())
        .isEmpty();
  }

  @Test
  void zoneMayHaveNoNodeNoUsableNodeOrNoRoom() {
    says(
        refused(CONFLICT).add(VOLUME).add(CLAIM, BOUND),
        "volume-zone",
        "disk-1",
        "zone=zone-c, and no node is there");
    says(
        refused(CONFLICT)
            .add(VOLUME)
            .add(CLAIM, BOUND)
            .node("c", IN_ZONE, "{spec: {unschedulable: true}}"),
        "volume-zone",
        "c is cordoned");
    says(
        refused(CONFLICT)
            .add(VOLUME)
            .add(CLAIM, BOUND)
            .node("c", IN_ZONE, "{status: {allocatable: {cpu: 500m}}}"),
        "volume-zone",
        "500m is free, and it asks for 1000m");
  }

  @Test
  void attachLimitIsGivenWithTheCount() {
    says(
        refused("1 node(s) exceed max volume count")
            .add(VOLUME, "{spec: {nodeAffinity: null}}")
            .add(CLAIM, BOUND)
            .pod("other", "", "a", MOUNTS)
            .add(
                "{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disk.example.test, allocatable: {count: 1}}]}}"),
        "attach-limit",
        "a has 1 of 1 for disk.example.test");
  }

  @Test
  void dumpWithoutClaimsSaysSo() {
    assertThat(new Explainer(refused(UNBOUND).snapshot()).explain(ref -> true).notes())
        .singleElement()
        .asString()
        .containsPattern("has no [^.]*persistentvolumeclaims.*kubectl get");
  }

  private static DumpBuilder refused(String reasons) {
    return new DumpBuilder()
        .node("a")
        .pod(
            "db-0",
            "StatefulSet/db",
            "",
            MOUNTS,
            DumpBuilder.container(DumpBuilder.cpu("1")),
            "{metadata: {creationTimestamp: @-60}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: '0/2 nodes are available: "
                + reasons
                + ".'}]}}");
  }

  private static void says(DumpBuilder dump, String cause, String... words) {
    Finding finding = dump.finding();
    assertThat(finding.cause()).as(finding.toString()).isEqualTo(cause);
    assertThat(finding.evidence() + finding.advice()).contains(words);
  }
}
