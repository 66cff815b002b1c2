package io.hollowmark.controllers.ownership;

import io.hollowmark.k8s.core.v1.Pod;

/**
 * What a controller needs to know of a set of pods, kept current pod by pod, so that a reconcile
 * need not read them all. A pod that changes is removed as it was and added as it is.
 */
public interface PodAggregate {
  void add(Pod pod);

  void remove(Pod pod);
}
