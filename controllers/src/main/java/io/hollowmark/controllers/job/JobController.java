package io.hollowmark.controllers.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.Dependents;
import io.hollowmark.controllers.ownership.PodWriter;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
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
  private final Writer writer;
  private final PodWriter podWriter;
  private final Dependents<Job, Pod> pods;
  private final WorkQueue queue;

  public JobController(InformerFactory caches, WorkQueues queues, Writer writer) {
    this.writer = writer;
    podWriter = new PodWriter(Kinds.JOB, writer);
    Informer<Pod> allPods = caches.of(Kinds.POD);
    pods =
        new Dependents<>(
            Kinds.JOB, Kinds.POD, job -> Selector.of(job.getSpec().getSelector()), caches, writer);
    queue = queues.forEach("job", caches.of(Kinds.JOB), this::pass);
    pods.wake(queue);
    WorkQueue strays =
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
            strays.add(ObjectMetas.key(after));
          }
        });
    caches
        .of(Kinds.JOB)
        .listen(
            (before, after) -> {
              if (after == null) {
                pods.of(requireNonNull(before)).forEach(pod -> strays.add(ObjectMetas.key(pod)));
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
        : writer
            .client()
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

  private Future<?> pass(Job job) {
    if (job.getSpec().hasManagedBy()
        && !job.getSpec().getManagedBy().equals("kubernetes.io/job-controller")) {
      return Future.succeededFuture();
    }
    if (job.getMetadata().hasDeletionTimestamp() || JobPlan.outcome(job.getStatus()).isPresent()) {
      return Writer.each(pods.of(job).stream().filter(JobPods::tracked).toList(), this::release)
          .compose(released -> expire(job));
    }
    if (job.getStatus().getSerializedSize() == 0
        && (job.getSpec().hasBackoffLimitPerIndex() || job.getSpec().hasSuccessPolicy())) {
      writer.warning(
          Kinds.JOB,
          job.getMetadata(),
          "Unsupported",
          "Hollowmark's Job controller does not act on backoffLimitPerIndex or successPolicy");
    }
    return pods.claim(job)
        .compose(
            claimed -> {
              JobPlan plan = JobPlan.of(job, pods.of(job), writer.now());
              plan.wakeAt().ifPresent(time -> queue.addAt(ObjectMetas.key(job), time));
              return writer
                  .status(Kinds.JOB, job, job.toBuilder().setStatus(plan.status()).build())
                  .onSuccess(this::announce)
                  .compose(written -> Writer.each(plan.release(), this::release))
                  .compose(released -> podWriter.delete(job.getMetadata(), plan.delete()))
                  .compose(
                      deleted ->
                          podWriter.create(
                              job.getMetadata(),
                              Lists.transform(plan.create(), index -> JobPods.create(job, index))));
            });
  }

  private void announce(Job job) {
    JobPlan.outcome(job.getStatus())
        .ifPresent(
            outcome -> {
              if (outcome.getType().equals("Complete")) {
                writer.normal(Kinds.JOB, job.getMetadata(), "Completed", "Job completed");
              } else {
                writer.warning(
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
    if (expiry.isAfter(writer.now())) {
      queue.addAt(ObjectMetas.key(job), expiry);
      return Future.succeededFuture();
    }
    return writer.delete(
        Kinds.JOB,
        job.getMetadata(),
        DeleteOptions.newBuilder().setPropagationPolicy("Foreground"));
  }

  private Future<Void> release(Pod pod) {
    return writer.relink(
        Kinds.POD, ObjectMetas.withoutFinalizer(pod.getMetadata(), JobPods.FINALIZER));
  }
}
