package io.hollowmark.scale.run;

import static io.vertx.core.Future.failedFuture;
import static io.vertx.core.Future.succeededFuture;

import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.client.Retries;
import io.hollowmark.kube.failure.CannotRun;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.scale.workload.RolloutStatus;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;

/** What a run that never reached its teardown means for the next. */
final class KilledRun {
  private KilledRun() {}

  /** Its Nodes can be taken over, but its pods would use them and its names would clash. */
  static Future<Void> refuseLeftovers(List<ApiClient> servers, String runId) {
    Query marked = Query.ALL.withLabels(Marks.RUN + "=" + runId);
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
