package io.hollowmark.explain.snapshot;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Future;
import java.time.Instant;
import java.util.List;

/** Reads a snapshot from an API server, page by page. */
public final class LiveReader {
  private LiveReader() {}

  /**
   * A kind that the user may not list is left out, or else read from the one namespace, if one is
   * given.
   */
  public static Future<Snapshot> read(ApiClient client, ApiClient nodeServer, String namespace) {
    Snapshot snapshot = new Snapshot();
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
                            kind.equals(Kinds.POD)
                                ? Future::failedFuture
                                : ApiException.ignoring(403)))
            .toList();
    // Read the clock first, so that the time that listing takes is not added to the ages of pods.
    Instant start = client.loop().now();
    return Future.all(lists)
        .map(
            done -> {
              snapshot.readAt(start);
              return snapshot;
            });
  }

  private static <T extends Message> Future<Void> list(
      ApiClient client, Kind<T> kind, String namespace, Snapshot into) {
    Query query = Query.in(namespace).withFields(kind.equals(Kinds.EVENT) ? "type=Warning" : "");
    return Retries.patiently(
            client.loop(),
            () ->
                client.pages(
                    kind,
                    query,
                    query.call(Call.Verb.LIST, kind).param("limit", "2000"),
                    object -> into.add(kind, object)))
        .onSuccess(version -> into.include(kind))
        .mapEmpty();
  }
}
