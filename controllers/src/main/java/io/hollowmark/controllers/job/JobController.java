package io.hollowmark.controllers.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.PodControl;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.Future;
import java.time.Instant;
import java.util.Optional;

/**
 * Carries out Job plans, lets go of pods whose Job is over, and deletes Jobs whose time to live has
 * run out.
 */
public final class JobController {
  private final ControllerClient client;
  private final PodControl podControl;
  private final ControllerRefManager<Job, Pod> pods;
  private final WorkQueue queue;

  public JobController(InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    podControl = new PodControl(Kinds.JOB, client);
    Informer<Pod> allPods = informers.of(Kinds.POD);
    pods =
        new ControllerRefManager<>(
            Kinds.JOB,
            Kinds.POD,
            job -> Selector.of(job.getSpec().getSelector()),
            informers,
            client);
    queue = queues.forEach("job", informers.of(Kinds.JOB), this::reconcile);
    pods.enqueueOwners(queue);
    WorkQueue toRelease =
        queues.create(
            "job pod",
            key ->
                Optional.ofNullable(allPods.get(key))
                    .filter(this::stray)
                    .map(this::releaseIfJobIsGone)
                    .orElse(Future.succeededFuture()));
    allPods.listen(
        (before, after) -> {
          if (after != null && stray(after)) {
            toRelease.add(ObjectMetas.key(after));
          }
        });
    informers
        .of(Kinds.JOB)
        .listen(
            (before, after) -> {
              if (after == null) {
                pods.of(requireNonNull(before)).forEach(pod -> toRelease.add(ObjectMetas.key(pod)));
              }
            });
  }

  private boolean stray(Pod pod) {
    return JobPods.tracked(pod) && pods.ownerOf(pod).isEmpty();
  }

  /** Asks the server, because the cache of Jobs may be behind that of pods. */
  private Future<Void> releaseIfJobIsGone(Pod pod) {
    Optional<OwnerReference> owner =
        ObjectMetas.controller(pod.getMetadata())
            .filter(reference -> reference.getKind().equals("Job"));
    return owner.isEmpty()
        ? release(pod)
        : client
            .api()
            .get(Kinds.JOB, pod.getMetadata().getNamespace(), owner.get().getName())
            .compose(
                job ->
                    job.getMetadata().getUid().equals(owner.get().getUid())
                        ? Future.succeededFuture()
                        : release(pod),
                failure ->
                    ApiException.code(failure) == 404
                        ? release(pod)
                        : Future.failedFuture(failure));
  }

  private Future<?> reconcile(Job job) {
    if (job.getSpec().hasManagedBy()
        && !job.getSpec().getManagedBy().equals("kubernetes.io/job-controller")) {
      return Future.succeededFuture();
    }
    if (job.getMetadata().hasDeletionTimestamp() || JobPlan.outcome(job.getStatus()).isPresent()) {
      return ControllerClient.each(
              pods.of(job).stream().filter(JobPods::tracked).toList(), this::release)
          .compose(released -> expire(job));
    }
    if (job.getStatus().getSerializedSize() == 0
        && (job.getSpec().hasBackoffLimitPerIndex() || job.getSpec().hasSuccessPolicy())) {
      client.warning(
          Kinds.JOB,
          job.getMetadata(),
          "Unsupported",
          "Hollowmark's Job controller does not act on backoffLimitPerIndex or successPolicy");
    }
    return pods.claim(job)
        .compose(
            claimed -> {
              JobPlan plan = JobPlan.of(job, pods.of(job), client.now());
              plan.requeueAt().ifPresent(time -> queue.addAt(ObjectMetas.key(job), time));
              return client
                  .status(Kinds.JOB, job, job.toBuilder().setStatus(plan.status()).build())
                  .onSuccess(this::recordEvent)
                  .compose(written -> ControllerClient.each(plan.release(), this::release))
                  .compose(released -> podControl.delete(job.getMetadata(), plan.delete()))
                  .compose(
                      deleted ->
                          podControl.create(
                              job.getMetadata(),
                              Lists.transform(plan.create(), index -> JobPods.create(job, index))));
            });
  }

  private void recordEvent(Job job) {
    JobPlan.outcome(job.getStatus())
        .ifPresent(
            outcome -> {
              if (outcome.getType().equals("Complete")) {
                client.normal(Kinds.JOB, job.getMetadata(), "Completed", "Job completed");
              } else {
                client.warning(
                    Kinds.JOB, job.getMetadata(), outcome.getReason(), outcome.getMessage());
              }
            });
  }

  private Future<Void> expire(Job job) {
    if (!job.getSpec().hasTtlSecondsAfterFinished() || job.getMetadata().hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    Instant expiry =
        Times.instant(JobPlan.outcome(job.getStatus()).orElseThrow().getLastTransitionTime())
            .plusSeconds(job.getSpec().getTtlSecondsAfterFinished());
    if (expiry.isAfter(client.now())) {
      queue.addAt(ObjectMetas.key(job), expiry);
      return Future.succeededFuture();
    }
    return client.delete(
        Kinds.JOB,
        job.getMetadata(),
        DeleteOptions.newBuilder().setPropagationPolicy("Foreground"));
  }

  private Future<Void> release(Pod pod) {
    return client.patchOwnersAndFinalizers(
        Kinds.POD, ObjectMetas.withoutFinalizer(pod.getMetadata(), JobPods.FINALIZER));
  }
}
