package io.hollowmark.controllers.job;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import java.util.Collections;
import java.util.Set;

/** Takes the tracking finalizer from the pods whose Job is gone. */
final class OrphanPodReconciler implements Reconciler<Pod> {
  private static final int REMEMBERED_JOBS = 10_000;

  private final ControllerRefManager<Job, Pod> owners;
  private final ControllerClient client;
  private final WorkQueue queue;

  /** The uids of Jobs that are known to be deleted, and not just late in the informer. */
  private final Set<String> deletedJobs =
      Collections.newSetFromMap(
          CacheBuilder.newBuilder().maximumSize(REMEMBERED_JOBS).<String, Boolean>build().asMap());

  OrphanPodReconciler(
      InformerFactory informers,
      ControllerRefManager<Job, Pod> owners,
      WorkQueues queues,
      ControllerClient client) {
    this.owners = owners;
    this.client = client;
    Informer<Pod> pods = informers.of(Kinds.POD);
    queue = queues.create(JobController.QUEUE, pods, this);
    pods.listen(
        (before, after) -> {
          if (after != null) {
            enqueueIfOrphan(after);
          }
        });
    informers
        .of(Kinds.JOB)
        .listen(
            (before, after) -> {
              if (after == null) {
                deletedJobs.add(requireNonNull(before).getMetadata().getUid());
                owners.of(before).forEach(this::enqueueIfOrphan);
              }
            });
  }

  @Override
  public Future<?> reconcile(Pod pod) {
    if (!orphan(pod)) {
      return Future.succeededFuture();
    }
    return jobIsGone(pod)
        .compose(
            gone ->
                !gone
                    ? Future.succeededFuture()
                    : client
                        .removeFinalizer(pod, JobPods.FINALIZER)
                        .map(
                            removed -> {
                              queue.expect(
                                  ObjectMetas.key(pod),
                                  client.observedWithoutFinalizer(pod, JobPods.FINALIZER));
                              return pod;
                            }));
  }

  private void enqueueIfOrphan(Pod pod) {
    if (orphan(pod)) {
      queue.add(ObjectMetas.key(pod));
    }
  }

  private boolean orphan(Pod pod) {
    return JobPods.tracked(pod) && owners.ownerOf(pod).isEmpty();
  }

  /** Asks the server if need be, because the informer of Jobs may be behind that of pods. */
  private Future<Boolean> jobIsGone(Pod pod) {
    String uid = JobPods.jobUid(pod);
    if (uid.isEmpty() || deletedJobs.contains(uid)) {
      return Future.succeededFuture(true);
    }
    return client
        .api()
        .get(
            Kinds.JOB,
            pod.getMetadata().getNamespace(),
            ObjectMetas.controller(pod.getMetadata()).orElseThrow().getName())
        .map(job -> !job.getMetadata().getUid().equals(uid))
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? Future.succeededFuture(true)
                    : Future.failedFuture(failure));
  }
}
