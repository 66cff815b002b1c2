package io.hollowmark.scheduler.dispatch;

import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scheduler.dispatch.ApiDispatcher.SchedulingFailure;
import io.hollowmark.scheduler.plugin.PodView;

/**
 * Writes nothing, and takes every binding and eviction as done: for asking the scheduler without a
 * cluster.
 */
public class DryRunApiDispatcher implements ApiDispatcher {
  @Override
  public Future<Void> bind(PodView pod, String node) {
    return Future.succeededFuture();
  }

  @Override
  public Future<Void> preempt(String profile, PodView victim, PodView preemptor, String node) {
    return Future.succeededFuture();
  }

  @Override
  public <T extends Message> Future<Void> update(Kind<T> kind, T object) {
    return Future.succeededFuture();
  }

  @Override
  public void scheduled(String profile, PodView pod, String node) {}

  @Override
  public void failed(String profile, PodView pod, SchedulingFailure lastFailure) {}

  @Override
  public void updateCondition(PodView pod, SchedulingFailure lastFailure) {}

  @Override
  public void forget(PodView pod) {}
}
