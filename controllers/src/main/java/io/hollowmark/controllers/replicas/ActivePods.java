package io.hollowmark.controllers.replicas;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.controllers.ownership.PodAggregate;
import io.hollowmark.controllers.ownership.ReplicaCounts;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.select.Selector;
import java.util.Map;

/** The counts of a ReplicaSet's pods that have neither ended nor been deleted. */
final class ActivePods implements PodAggregate {
  private final ReplicaCounts counts = new ReplicaCounts();
  private final Multiset<Map<String, String>> labels = LinkedHashMultiset.create(1);

  @Override
  public void add(Pod pod) {
    if (ReplicaCounts.active(pod)) {
      counts.add(pod);
      labels.add(pod.getMetadata().getLabelsMap());
    }
  }

  @Override
  public void remove(Pod pod) {
    if (ReplicaCounts.active(pod)) {
      counts.remove(pod);
      labels.remove(pod.getMetadata().getLabelsMap());
    }
  }

  ReplicaCounts counts() {
    return counts;
  }

  int matching(Selector selector) {
    return labels.elementSet().stream().filter(selector::matches).mapToInt(labels::count).sum();
  }
}
