package io.hollowmark.controllers.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.Reconciler;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.batch.v1.CronJob;
import io.hollowmark.k8s.batch.v1.CronJobSpec;
import io.hollowmark.k8s.batch.v1.CronJobStatus;
import io.hollowmark.k8s.batch.v1.Job;
import io.hollowmark.k8s.batch.v1.JobTemplateSpec;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.CronSchedule;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.loop.Future;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Starts a CronJob's Jobs when they are due, and deletes the old ones. Of several missed times,
 * only the last is made up.
 */
public final class CronJobController implements Reconciler<CronJob> {
  /** Upstream wakes this long after a scheduled time, against clock skew. */
  private static final Duration MARGIN = Duration.ofMillis(100);

  private final ControllerClient client;
  private final Informer.Index<Job> byOwner;
  private final WorkQueue queue;

  public CronJobController(InformerFactory informers, WorkQueues queues, ControllerClient client) {
    this.client = client;
    Informer<Job> jobs = informers.of(Kinds.JOB);
    byOwner = jobs.index(job -> owner(job).map(OwnerReference::getUid).orElse(""));
    queue = queues.forEach(QueueOptions.of("cronjob", 5), informers.of(Kinds.CRON_JOB), this);
    jobs.listen(
        (before, after) -> {
          Job job = requireNonNull(after == null ? before : after);
          owner(job)
              .ifPresent(
                  owner ->
                      queue.add(
                          ObjectMetas.key(job.getMetadata().getNamespace(), owner.getName())));
        });
  }

  private static Optional<OwnerReference> owner(Job job) {
    return ObjectMetas.controller(job.getMetadata())
        .filter(owner -> owner.getKind().equals("CronJob"));
  }

  @Override
  public Future<?> reconcile(CronJob cron) {
    List<Job> jobs = List.copyOf(byOwner.get(cron.getMetadata().getUid()));
    List<Job> running =
        jobs.stream()
            .filter(
                job ->
                    JobPlan.outcome(job.getStatus()).isEmpty()
                        && !job.getMetadata().hasDeletionTimestamp())
            .toList();
    CronJobStatus.Builder status = cron.getStatus().toBuilder();
    dropEnded(cron, jobs, status);
    List<Job> old =
        Stream.concat(
                beyond(jobs, "Complete", cron.getSpec().getSuccessfulJobsHistoryLimit()),
                beyond(jobs, "Failed", cron.getSpec().getFailedJobsHistoryLimit()))
            .toList();
    Future<Void> acted =
        ControllerClient.inTurn(old, job -> delete(cron, job, status))
            .compose(
                pruned ->
                    cron.getMetadata().hasDeletionTimestamp() || cron.getSpec().getSuspend()
                        ? Future.succeededFuture()
                        : startIfDue(cron, running, status));
    return acted
        .transform(
            result ->
                client.statusWithRetry(
                    Kinds.CRON_JOB, cron, latest -> latest.toBuilder().setStatus(status).build()))
        .compose(written -> acted);
  }

  private void dropEnded(CronJob cron, List<Job> jobs, CronJobStatus.Builder status) {
    Map<String, Job> byUid = Maps.uniqueIndex(jobs, job -> job.getMetadata().getUid());
    status.clearActive();
    for (ObjectReference active : cron.getStatus().getActiveList()) {
      Job job = byUid.get(active.getUid());
      if (job == null) {
        tell(cron, "MissingJob", "Active job went missing: " + active.getName());
      } else {
        JobPlan.outcome(job.getStatus())
            .ifPresentOrElse(
                outcome ->
                    tell(
                        cron,
                        "SawCompletedJob",
                        "Saw completed job: "
                            + active.getName()
                            + ", condition: "
                            + outcome.getType()),
                () -> status.addActive(active));
      }
    }
    jobs.stream()
        .map(job -> job.getStatus().getCompletionTime())
        .filter(time -> time.getSeconds() > status.getLastSuccessfulTime().getSeconds())
        .forEach(status::setLastSuccessfulTime);
  }

  /** The Jobs with this outcome, but for the newest. */
  private static Stream<Job> beyond(List<Job> jobs, String outcome, int kept) {
    return jobs.stream()
        .filter(
            job ->
                JobPlan.holds(job.getStatus(), outcome).isPresent()
                    && !job.getMetadata().hasDeletionTimestamp())
        .sorted(
            Comparator.<Job>comparingLong(job -> job.getStatus().getStartTime().getSeconds())
                .thenComparing(job -> job.getMetadata().getName())
                .reversed())
        .skip(Math.max(0, kept));
  }

  private Future<Void> startIfDue(CronJob cron, List<Job> running, CronJobStatus.Builder status) {
    CronJobSpec spec = cron.getSpec();
    CronSchedule schedule;
    try {
      schedule =
          new CronSchedule(
              spec.getSchedule(),
              spec.hasTimeZone() ? ZoneId.of(spec.getTimeZone()) : ZoneOffset.UTC);
    } catch (DateTimeException e) {
      client.warning(
          Kinds.CRON_JOB,
          cron.getMetadata(),
          "UnknownTimeZone",
          "invalid timeZone: \""
              + spec.getTimeZone()
              + "\": unknown time zone "
              + spec.getTimeZone());
      return Future.succeededFuture();
    } catch (IllegalArgumentException e) {
      client.warning(
          Kinds.CRON_JOB,
          cron.getMetadata(),
          "UnparseableSchedule",
          "unparseable schedule: \"" + spec.getSchedule() + "\" : " + e.getMessage());
      return Future.succeededFuture();
    }
    Instant now = client.now();
    Instant since =
        Times.instant(
            status.hasLastScheduleTime()
                ? status.getLastScheduleTime()
                : cron.getMetadata().getCreationTimestamp());
    Optional<Instant> latest = schedule.latest(since, now);
    schedule
        .next(latest.orElse(since))
        .ifPresent(
            time -> queue.addAt(ObjectMetas.key(cron), Comparators.max(time, now).plus(MARGIN)));
    if (latest.isEmpty()
        || (spec.hasStartingDeadlineSeconds()
            && Duration.between(latest.get(), now).toSeconds()
                >= spec.getStartingDeadlineSeconds())) {
      return Future.succeededFuture();
    }
    Instant due = latest.get();
    String name = cron.getMetadata().getName() + "-" + due.getEpochSecond() / 60;
    Optional<Job> begun =
        byOwner.get(cron.getMetadata().getUid()).stream()
            .filter(job -> job.getMetadata().getName().equals(name))
            .findFirst();
    if (begun.isPresent()) {
      record(begun.get(), due, status);
      return Future.succeededFuture();
    }
    if (spec.getConcurrencyPolicy().equals("Forbid") && status.getActiveCount() > 0) {
      tell(
          cron,
          "JobAlreadyActive",
          "Not starting job because prior execution is running and concurrency policy is Forbid");
      return Future.succeededFuture();
    }
    List<Job> replaced =
        running.stream()
            .filter(job -> spec.getConcurrencyPolicy().equals("Replace") && isActive(job, status))
            .toList();
    return ControllerClient.inTurn(replaced, job -> delete(cron, job, status))
        .compose(
            deleted ->
                client
                    .create(Kinds.JOB, job(cron, name, due))
                    .onFailure(
                        failure ->
                            client.warning(
                                Kinds.CRON_JOB,
                                cron.getMetadata(),
                                "FailedCreate",
                                "Error creating job: " + failure.getMessage())))
        .compose(
            job -> {
              tell(cron, "SuccessfulCreate", "Created job " + name);
              record(job, due, status);
              return Future.succeededFuture();
            });
  }

  private static Job job(CronJob cron, String name, Instant due) {
    JobTemplateSpec template = cron.getSpec().getJobTemplate();
    ZoneId zone =
        cron.getSpec().hasTimeZone() ? ZoneId.of(cron.getSpec().getTimeZone()) : ZoneOffset.UTC;
    return Job.newBuilder()
        .setSpec(template.getSpec())
        .setMetadata(
            ObjectMetas.named(cron.getMetadata().getNamespace(), name).toBuilder()
                .putAllLabels(template.getMetadata().getLabelsMap())
                .putAllAnnotations(template.getMetadata().getAnnotationsMap())
                .putAnnotations(
                    "batch.kubernetes.io/cronjob-scheduled-timestamp",
                    DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(due.atZone(zone)))
                .addOwnerReferences(
                    ObjectMetas.ownerReference(Kinds.CRON_JOB, cron.getMetadata())
                        .setController(true)
                        .setBlockOwnerDeletion(true)))
        .build();
  }

  private static void record(Job job, Instant due, CronJobStatus.Builder status) {
    status.setLastScheduleTime(Times.of(due));
    if (!isActive(job, status) && JobPlan.outcome(job.getStatus()).isEmpty()) {
      status.addActive(EventRecorder.reference(Kinds.JOB, job.getMetadata()));
    }
  }

  private static boolean isActive(Job job, CronJobStatus.Builder status) {
    return status.getActiveList().stream()
        .anyMatch(active -> active.getUid().equals(job.getMetadata().getUid()));
  }

  private Future<Void> delete(CronJob cron, Job job, CronJobStatus.Builder status) {
    return client
        .delete(
            Kinds.JOB,
            job.getMetadata(),
            DeleteOptions.newBuilder().setPropagationPolicy("Background"))
        .onSuccess(
            deleted -> {
              List<ObjectReference> others =
                  status.getActiveList().stream()
                      .filter(active -> !active.getUid().equals(job.getMetadata().getUid()))
                      .toList();
              status.clearActive().addAllActive(others);
              tell(cron, "SuccessfulDelete", "Deleted job " + job.getMetadata().getName());
            });
  }

  private void tell(CronJob cron, String reason, String message) {
    client.normal(Kinds.CRON_JOB, cron.getMetadata(), reason, message);
  }
}
