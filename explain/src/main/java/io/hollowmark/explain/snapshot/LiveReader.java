package io.hollowmark.explain.snapshot;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Reads a snapshot from an API server, page by page. */
public final class LiveReader {
  private LiveReader() {}

  /**
   * A kind that the user may not list is left out, or else read from the one namespace, if one is
   * given.
   */
  public static Future<Snapshot> read(ApiClient client, ApiClient nodeServer, String namespace) {
    Snapshot snapshot = new Snapshot();
    Set<String> unread = new TreeSet<>();
    List<Future<Void>> lists =
        Snapshot.KINDS.stream()
            .map(
                kind ->
                    list(kind.equals(Kinds.NODE) ? nodeServer : client, kind, "", snapshot)
                        .recover(
                            failure ->
                                ApiException.code(failure) == 403
                                        && kind.namespaced()
                                        && !namespace.isEmpty()
                                    ? list(client, kind, namespace, snapshot)
                                        .onSuccess(
                                            done ->
                                                snapshot.note(
                                                    "You may list "
                                                        + kind.plural()
                                                        + " only in "
                                                        + namespace
                                                        + ", so those of other namespaces were not counted."))
                                    : Future.failedFuture(failure))
                        .recover(
                            failure ->
                                kind.equals(Kinds.POD)
                                    ? Future.failedFuture(failure)
                                    : ApiException.ignoring(403, 404)
                                        .apply(failure)
                                        .onSuccess(done -> unread.add(kind.plural()))))
            .toList();
    // Read the clock first, so that the time that listing takes is not added to the ages of pods.
    Instant start = client.loop().now();
    return Future.all(lists)
        .map(
            done -> {
              snapshot.readAt(start);
              if (!unread.isEmpty()) {
                snapshot.note(
                    "The cluster does not serve, or you may not list, "
                        + String.join(", ", unread)
                        + ". Causes that show only there were not checked.");
              }
              return snapshot;
            });
  }

  private static <T extends Message> Future<Void> list(
      ApiClient client, Kind<T> kind, String namespace, Snapshot into) {
    Query all = Query.in(namespace);
    return (kind.equals(Kinds.EVENT)
            ? pages(client, kind, all.withFields("type=Warning"), into)
                .compose(
                    done ->
                        pages(client, kind, all.withFields("reason=" + Snapshot.PREEMPTED), into))
            : pages(client, kind, all, into))
        .onSuccess(version -> into.include(kind))
        .mapEmpty();
  }

  private static <T extends Message> Future<String> pages(
      ApiClient client, Kind<T> kind, Query query, Snapshot into) {
    return Retries.patiently(
        client.loop(),
        () ->
            client.pages(
                kind,
                query,
                query.call(Call.Verb.LIST, kind).param("limit", "2000"),
                object -> into.add(kind, object)));
  }
}
