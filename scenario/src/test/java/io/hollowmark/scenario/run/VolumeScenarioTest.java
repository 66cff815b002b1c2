package io.hollowmark.scenario.run;

import static io.hollowmark.scenario.TestRuns.workload;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.scenario.TestRuns;
import org.junit.jupiter.api.Test;

class VolumeScenarioTest {
  private static final String CLAIMS =
      "replicas: 2, volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]";

  @Test
  void aStatefulSetStallsOnceItsVolumesZoneIsAtItsAttachLimit() {
    TestRuns.passed(run(2));
    Report report = run(1);
    assertThat(report.verdict()).isEqualTo(Report.FAILED);
    assertThat(Summary.of(report)).contains("exceed max volume count");
  }

  private static Report run(int limit) {
    return TestRuns.run(
        """
        pools:
          - {name: a, count: 1, labels: {topology.kubernetes.io/zone: a}, capacity: {attachable-volumes-csi-disk.example.com: %d}}
          - {name: b, count: 1, labels: {topology.kubernetes.io/zone: b}}
        steps:
          - apply:
              manifest: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: disk.example.com,
                allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a]}]}]}
          - {apply: {manifest: %s}, wait: {}}
        """
            .formatted(limit, workload("StatefulSet", "db", CLAIMS)));
  }
}
