package io.hollowmark.controllers.rbac;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.controllers.SimulatedCluster;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterRoleAggregationControllerTest {
  @Test
  void aRuleForViewersReachesAdminsAndLeavesWithItsRole() {
    SimulatedCluster cluster = new SimulatedCluster(0);
    cluster.create(
        Kinds.CLUSTER_ROLE,
        "widgets",
        "metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}, rules: [{verbs: [get], apiGroups: [example.com], resources: [widgets]}]");
    cluster.advance(2);
    assertThat(resourcesOf(cluster, "admin")).contains("widgets", "secrets", "rolebindings");
    assertThat(resourcesOf(cluster, "view")).contains("widgets", "pods").doesNotContain("secrets");
    cluster.delete(Kinds.CLUSTER_ROLE, "widgets");
    cluster.advance(2);
    assertThat(resourcesOf(cluster, "admin")).doesNotContain("widgets");
  }

  private static List<String> resourcesOf(SimulatedCluster cluster, String role) {
    return cluster.get(Kinds.CLUSTER_ROLE, role).getRulesList().stream()
        .flatMap(rule -> rule.getResourcesList().stream())
        .toList();
  }
}
