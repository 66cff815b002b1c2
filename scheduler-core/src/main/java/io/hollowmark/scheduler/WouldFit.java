package io.hollowmark.scheduler;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.scheduler.builtin.DefaultPlugins;
import io.hollowmark.scheduler.plugin.Filter;
import java.util.List;

/** Asks the default filters about one pod and one node, without a cluster. */
public final class WouldFit {
  private WouldFit() {}

  /** Why the pod would not fit beside these pods, in kube-scheduler's words; empty if it would. */
  public static List<String> reasons(Pod pod, Node node, List<Pod> podsOnNode) {
    NodeLedger ledger = new NodeLedger();
    ledger.set(node);
    podsOnNode.forEach(ledger::add);
    return DefaultPlugins.create().stream()
        .filter(Filter.class::isInstance)
        .flatMap(filter -> ((Filter) filter).reject(pod, ledger).stream())
        .limit(1)
        .toList();
  }
}
