package io.hollowmark.controllers.job;

import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.loop.Future;
import java.time.Instant;
import java.util.Optional;

/** Deletes a finished Job once its {@code ttlSecondsAfterFinished} have passed. */
public final class TtlAfterFinishedController implements Reconciler<Job> {
  private static final QueueOptions QUEUE = QueueOptions.of("ttl-after-finished", 5);

  private final ControllerClient client;
  private final WorkQueue queue;

  public TtlAfterFinishedController(
      InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    queue = queues.forEach(QUEUE, informers.of(Kinds.JOB), this);
  }

  /** It reads the Job again first, since its time to live may just have been extended. */
  @Override
  public Future<?> reconcile(Job job) {
    if (!expired(job)) {
      return Future.succeededFuture();
    }
    return client
        .api()
        .get(Kinds.JOB, job.getMetadata().getNamespace(), job.getMetadata().getName())
        .compose(
            latest ->
                expired(latest)
                    ? client.delete(
                        Kinds.JOB,
                        latest.getMetadata(),
                        DeleteOptions.newBuilder().setPropagationPolicy("Foreground"))
                    : Future.<Void>succeededFuture())
        .recover(ApiException.ignoring(404));
  }

  /** Queues a Job that will expire later. */
  private boolean expired(Job job) {
    Optional<Instant> expiry =
        JobPlan.outcome(job.getStatus())
            .filter(
                outcome ->
                    job.getSpec().hasTtlSecondsAfterFinished()
                        && !job.getMetadata().hasDeletionTimestamp())
            .map(
                outcome ->
                    Times.instant(outcome.getLastTransitionTime())
                        .plusSeconds(job.getSpec().getTtlSecondsAfterFinished()));
    expiry
        .filter(client.now()::isBefore)
        .ifPresent(time -> queue.addAt(ObjectMetas.key(job), time));
    return expiry.filter(time -> !time.isAfter(client.now())).isPresent();
  }
}
