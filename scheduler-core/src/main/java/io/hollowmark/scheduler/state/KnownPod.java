package io.hollowmark.scheduler.state;

import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.Map;

/** What waiting and placed pods have in common. */
abstract class KnownPod implements PodView {
  final Traits traits;
  private final String name;
  private final String uid;
  private final int priority;

  KnownPod(Traits traits, String name, String uid) {
    this.traits = traits;
    this.name = name;
    this.uid = uid;
    this.priority = traits.footprint().spec.getPriority();
  }

  @Override
  public final String namespace() {
    return traits.namespace();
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
    return traits.labels();
  }

  @Override
  public final int priority() {
    return priority;
  }

  @Override
  public final boolean terminating() {
    return traits.terminating();
  }

  @Override
  public final Amounts requests() {
    return traits.footprint().requests;
  }

  @Override
  public final String toString() {
    return ObjectMetas.key(namespace(), name);
  }
}
