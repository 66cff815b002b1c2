package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.failedFuture;

import com.google.common.collect.Lists;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.client.guard.ForeignContents;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scenario.file.Pace;
import io.hollowmark.scenario.file.WaitSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Removes what a run has made, newest first, while its nodes can still stop the pods. */
record RunCleanup(
    ApiClient client, RunInformers informers, Inventory inventory, ObjectUpdater updater) {
  private static final Duration GRACEFUL = Duration.ofSeconds(10);
  private static final Duration FOR_NAMESPACES = Duration.ofSeconds(20);
  private static final List<Kind<?>> CONTAINERS =
      List.of(Kinds.NAMESPACE, Kinds.CUSTOM_RESOURCE_DEFINITION);
  private static final Pace UNPACED = new Pace(0, 0);

  /** Fails, once it has done all it can, if something is left. */
  Future<Void> run() {
    Map<Boolean, List<Target>> byRole =
        Lists.reverse(inventory.present()).stream()
            .collect(Collectors.partitioningBy(target -> CONTAINERS.contains(target.kind())));
    List<Target> contents = byRole.getOrDefault(false, List.of());
    List<Target> containers = new ArrayList<>(byRole.getOrDefault(true, List.of()));
    List<String> left = new ArrayList<>();
    Future<Void> emptied =
        delete(contents)
            .compose(deleted -> gone(contents, GRACEFUL))
            .compose(waited -> forcePods());
    return emptied
        .transform(
            result ->
                each(
                    List.copyOf(containers).stream()
                        .map(container -> spare(container, containers, left))))
        .compose(checked -> delete(containers))
        .compose(deleted -> gone(containers, FOR_NAMESPACES))
        .compose(
            waited -> {
              if (!waited.passed()) {
                left.add(waited.remark());
              }
              return left.isEmpty() ? emptied : failedFuture(new StepFailed(Humanize.some(left)));
            });
  }

  /** Takes a namespace or definition off the list if it holds something that is not the run's. */
  private Pacer.Job spare(Target container, List<Target> containers, List<String> left) {
    return new Pacer.Job(
        1,
        0,
        () ->
            ForeignContents.of(client, container.kind(), container.meta())
                .onSuccess(
                    foreign ->
                        foreign.ifPresent(
                            object -> {
                              containers.remove(container);
                              left.add(container.ref() + " stays, since it holds " + object);
                            }))
                .mapEmpty());
  }

  private Future<Void> delete(List<Target> targets) {
    return each(targets.stream().map(updater::delete));
  }

  private Future<Wait.Outcome> gone(List<Target> targets, Duration limit) {
    return new Wait(
            client,
            informers,
            new WaitSpec(WaitSpec.Goal.GONE, null, "", limit, limit, null),
            targets,
            (done, total) -> {},
            pending -> {})
        .start();
  }

  /** For pods on stopped nodes, and those that take long to stop. */
  private Future<Void> forcePods() {
    return informers
        .list(Kinds.POD, informers.own())
        .compose(
            pods ->
                each(
                    pods.stream()
                        .map(
                            pod ->
                                new Pacer.Job(
                                    1,
                                    1,
                                    () ->
                                        Retries.patiently(
                                                client.loop(),
                                                () ->
                                                    client.delete(
                                                        Kinds.POD,
                                                        pod.getMetadata(),
                                                        DeleteOptions.newBuilder()
                                                            .setGracePeriodSeconds(0)))
                                            .recover(ApiException.ignoring(404, 409))))));
  }

  private Future<Void> each(Stream<Pacer.Job> jobs) {
    return Pacer.run(client.loop(), UNPACED, jobs.iterator(), () -> false, done -> {});
  }
}
