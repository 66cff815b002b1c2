package io.hollowmark.scale.steps;

import static io.vertx.core.Future.failedFuture;

import com.google.common.collect.Lists;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Retries;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.scale.scenario.Pace;
import io.hollowmark.scale.scenario.WaitSpec;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Removes what a run has made, newest first, while its nodes can still stop the pods. */
record Sweep(ApiClient client, Sight sight, Inventory inventory, Changer changer) {
  private static final Duration GRACEFUL = Duration.ofSeconds(10);
  private static final Duration FOR_NAMESPACES = Duration.ofSeconds(20);
  private static final Pace UNPACED = new Pace(0, 0);

  /** Fails, once it has done all it can, if something is left. */
  Future<Void> run() {
    Map<Boolean, List<Target>> byNamespace =
        Lists.reverse(inventory.present()).stream()
            .collect(Collectors.partitioningBy(target -> target.kind().equals(Kinds.NAMESPACE)));
    List<Target> contents = byNamespace.getOrDefault(false, List.of());
    List<Target> namespaces = byNamespace.getOrDefault(true, List.of());
    Future<Void> emptied =
        delete(contents)
            .compose(deleted -> gone(contents, GRACEFUL))
            .compose(waited -> forcePods());
    return emptied
        .transform(result -> delete(namespaces))
        .compose(deleted -> gone(namespaces, FOR_NAMESPACES))
        .compose(
            waited ->
                waited.pending().isEmpty()
                    ? emptied
                    : failedFuture(new StepFailed(waited.remark())));
  }

  private Future<Void> delete(List<Target> targets) {
    return each(targets.stream().map(changer::delete));
  }

  private Future<Wait.Outcome> gone(List<Target> targets, Duration limit) {
    return new Wait(
            client,
            sight,
            new WaitSpec(WaitSpec.Goal.GONE, null, "", limit, limit, null),
            targets,
            (done, total) -> {})
        .start();
  }

  /** For pods on stopped nodes, and those that take long to stop. */
  private Future<Void> forcePods() {
    return sight
        .list(Kinds.POD, sight.own())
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
