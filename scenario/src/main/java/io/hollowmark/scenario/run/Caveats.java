package io.hollowmark.scenario.run;

import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.cluster.Layout;
import java.util.ArrayList;
import java.util.List;

/** What a reader must know of the cluster to read a run's figures rightly. */
final class Caveats {
  private Caveats() {}

  static List<String> of(Layout layout, ClusterPlan plan, String etcdVersion) {
    List<String> notes = new ArrayList<>();
    if (plan.controlPlane() == ClusterPlan.ControlPlane.EMBEDDED) {
      notes.add(
          "Timings on the embedded control plane say nothing about kube-apiserver's capacity. Request counts, object sizes, placements and causes carry over.");
    } else if (layout.mergeEqualAddresses()) {
      notes.add(
          "kube-controller-manager no longer merges equal addresses, so here Endpoints keep an entry for each pod; only Hollowmark's controller has that option.");
    }
    if (plan.controlPlane() == ClusterPlan.ControlPlane.GIVEN && layout.gracePeriod() != null) {
      notes.add(
          "The scenario's nodeMonitorGracePeriod was not applied: the cluster's own controllers decide that.");
    }
    if (plan.controlPlane() == ClusterPlan.ControlPlane.GIVEN && !layout.tenants().isEmpty()) {
      notes.add("The scenario's partitions were not made: the cluster is used as it is.");
    }
    if (plan.controlPlane() == ClusterPlan.ControlPlane.GIVEN && layout.faults()) {
      notes.add(
          "The faults struck this run's nodes, steps and scheduler, but not the cluster's own components.");
    }
    if (etcdVersion.startsWith("3.4.")
        && Integer.parseInt(etcdVersion.substring("3.4.".length())) < 31) {
      notes.add(
          "With etcd "
              + etcdVersion
              + ", kube-apiserver sends every consistent list to etcd instead of serving it from its cache.");
    }
    return notes;
  }
}
