package io.hollowmark.scheduler.state;

import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.Map;

/** What waiting and placed pods have in common. */
abstract class PodInfo implements PodView {
  final CohortKey cohortKey;
  private final String name;
  private final String uid;
  private final int priority;

  PodInfo(CohortKey cohortKey, String name, String uid) {
    this.cohortKey = cohortKey;
    this.name = name;
    this.uid = uid;
    this.priority = cohortKey.resources().spec.getPriority();
  }

  @Override
  public final String namespace() {
    return cohortKey.namespace();
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final String uid() {
    return uid;
  }

  @Override
  public final Map<String, String> labels() {
    return cohortKey.labels();
  }

  @Override
  public final int priority() {
    return priority;
  }

  @Override
  public final boolean terminating() {
    return cohortKey.terminating();
  }

  @Override
  public final Amounts requests() {
    return cohortKey.resources().requests;
  }

  @Override
  public final String toString() {
    return ObjectMetas.key(namespace(), name);
  }
}
