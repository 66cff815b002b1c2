package io.hollowmark.scheduler.dispatch;

import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scheduler.plugin.PodView;

/** Where the scheduler's writes go. Futures complete on the scheduler's loop. */
public interface ApiDispatcher {
  /** What a waiting pod's {@code PodScheduled} condition and nomination should say. */
  record SchedulingFailure(String reason, String message, String nominatedNode) {
    public static final String UNSCHEDULABLE = "Unschedulable";
    public static final String ERROR = "SchedulerError";

    SchedulingFailure withoutNomination() {
      return new SchedulingFailure(reason, message, "");
    }
  }

  /** Fails only once the pod is known to be unbound. */
  Future<Void> bind(PodView pod, String node);

  Future<Void> preempt(String profile, PodView victim, PodView preemptor, String node);

  <T extends Message> Future<Void> update(Kind<T> kind, T object);

  /** An attempt has ended in a binding. */
  void scheduled(String profile, PodView pod, String node);

  /** An attempt has failed. */
  void failed(String profile, PodView pod, SchedulingFailure lastFailure);

  /** The pod, or what its status should say, has changed since its last attempt failed. */
  void updateCondition(PodView pod, SchedulingFailure lastFailure);

  /** The pod is being bound, or is gone: say no more of its failures. */
  void forget(PodView pod);
}
