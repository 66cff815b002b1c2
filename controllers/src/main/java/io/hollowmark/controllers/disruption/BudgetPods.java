package io.hollowmark.controllers.disruption;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.controllers.ownership.PodAggregate;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The counts of the pods that one disruption budget selects. */
final class BudgetPods implements PodAggregate {
  private final Multiset<OwnerReference> controllers = LinkedHashMultiset.create();

  /** Whether each pod that is not being deleted is Ready, by its name. */
  private final Map<String, Boolean> live = new LinkedHashMap<>();

  private int size;
  private int ready;

  @Override
  public void add(Pod pod) {
    size++;
    ObjectMetas.controller(pod.getMetadata()).ifPresent(controllers::add);
    if (!Pods.terminating(pod)) {
      live.put(pod.getMetadata().getName(), Pods.ready(pod));
      ready += Pods.ready(pod) ? 1 : 0;
    }
  }

  @Override
  public void remove(Pod pod) {
    size--;
    ObjectMetas.controller(pod.getMetadata()).ifPresent(controllers::remove);
    ready -= Boolean.TRUE.equals(live.remove(pod.getMetadata().getName())) ? 1 : 0;
  }

  int size() {
    return size;
  }

  Set<OwnerReference> controllers() {
    return controllers.elementSet();
  }

  boolean isLive(String name) {
    return live.containsKey(name);
  }

  /** How many are Ready and not being deleted, leaving out those with these names. */
  int healthyWithout(Set<String> names) {
    return ready - (int) names.stream().filter(name -> live.getOrDefault(name, false)).count();
  }
}
