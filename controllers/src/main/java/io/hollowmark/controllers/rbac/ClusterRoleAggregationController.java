package io.hollowmark.controllers.rbac;

import static java.util.Comparator.comparing;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.rbac.v1.ClusterRole;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import java.util.List;

/** Gives each ClusterRole with an aggregation rule the rules of the roles that it selects. */
public final class ClusterRoleAggregationController {
  private final Informer<ClusterRole> roles;
  private final ControllerClient client;

  public ClusterRoleAggregationController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    roles = informers.of(Kinds.CLUSTER_ROLE);
    Informer.Index<ClusterRole> aggregating =
        roles.index(role -> Boolean.toString(role.hasAggregationRule()));
    WorkQueue queue =
        queues.forEach(QueueOptions.of("clusterrole-aggregation", 5), roles, this::reconcile);
    roles.listen(
        (before, after) ->
            aggregating.get("true").forEach(role -> queue.add(ObjectMetas.key(role))));
  }

  private Future<?> reconcile(ClusterRole role) {
    if (!role.hasAggregationRule()) {
      return Future.succeededFuture();
    }
    List<PolicyRule> rules =
        role.getAggregationRule().getClusterRoleSelectorsList().stream()
            .map(Selector::of)
            .flatMap(
                selector ->
                    roles.all().stream()
                        .filter(
                            other ->
                                !other.equals(role)
                                    && selector.matches(other.getMetadata().getLabelsMap()))
                        .sorted(comparing(other -> other.getMetadata().getName())))
            .flatMap(other -> other.getRulesList().stream())
            .distinct()
            .toList();
    return client.patch(
        Kinds.CLUSTER_ROLE, role, role.toBuilder().clearRules().addAllRules(rules).build());
  }
}
