package io.hollowmark.scenario.run;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.stream.Stream;

/**
 * Refuses a new run while the cluster still holds objects of a run that was killed before it could
 * clean up.
 */
final class KilledRun {
  private KilledRun() {}

  /** Its Nodes can be taken over, but its pods would use them and its names would clash. */
  static Future<Void> refuseLeftovers(List<ApiClient> servers, String runId) {
    Query marked = Query.ALL.withLabels(HollowLabels.RUN + "=" + runId);
    List<Future<Boolean>> left =
        Stream.<Kind<?>>concat(Stream.of(Kinds.NAMESPACE, Kinds.POD), RolloutStatus.KINDS.stream())
            .map(kind -> Retries.listOnEach(servers, kind, marked).map(all -> !all.isEmpty()))
            .toList();
    return Future.all(left)
        .compose(
            listed ->
                left.stream().anyMatch(Future::result)
                    ? failedFuture(
                        new CannotRun(
                            "the run "
                                + runId
                                + " was killed, and its objects would spoil this one: hollow cleanup removes them"))
                    : succeededFuture());
  }
}
