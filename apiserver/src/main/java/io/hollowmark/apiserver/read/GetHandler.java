package io.hollowmark.apiserver.read;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Query;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.util.List;

/** Serves GET and LIST from the watch caches. */
public final class GetHandler {

  private final WatchCaches caches;
  private final Loop loop;

  public GetHandler(WatchCaches caches, Loop loop) {
    this.caches = caches;
    this.loop = loop;
  }

  public static SelectionPredicate selection(Resource<?> resource, RequestInfo request) {
    // Only the deprecated paths under /watch/ name an object.
    String fields =
        request.name().isEmpty()
            ? request.param("fieldSelector")
            : Query.named("", request.name()).fields();
    return resource.select(
        request.namespace(),
        Selector.parseLabels(request.param("labelSelector")),
        Selector.parseFields(fields));
  }

  public Entry find(Resource<?> resource, RequestInfo request) {
    reached(request.number("resourceVersion", 0), caches);
    Entry entry =
        caches.of(resource.storageName()).get(ObjectMetas.key(request.namespace(), request.name()));
    if (entry == null) {
      throw StatusErrors.notFound(resource.kind(), request.name());
    }
    return entry;
  }

  public void get(Resource<?> resource, RequestInfo request, Reply reply) {
    ResponseEncoder.of(resource, request, reply)
        .object(reply, 200, find(resource, request), loop.now());
  }

  public Future<Void> list(Resource<?> resource, RequestInfo request, Reply reply) {
    ResponseEncoder encoder = ResponseEncoder.of(resource, request, reply);
    SelectionPredicate selection = selection(resource, request);
    WatchCache cache = caches.of(resource.storageName());
    // As from upstream's watch cache, version 0 comes in one piece.
    int limit =
        request.param("resourceVersion").equals("0")
            ? 0
            : Ints.saturatedCast(request.number("limit", 0));
    ContinueToken start = start(request, cache, limit > 0);
    long revision = start.revision() == 0 ? caches.revision() : start.revision();
    // The first page of an unfiltered list counts what is left, and the token carries the count
    // along.
    boolean counting =
        start.lastKey().isEmpty()
            && selection.labels().requirements().isEmpty()
            && selection.fields().requirements().isEmpty();
    List<Entry> found =
        cache.select(
            selection,
            revision,
            start.lastKey(),
            limit <= 0 || counting ? Integer.MAX_VALUE : IntMath.saturatedAdd(limit, 1));
    ListMeta.Builder metadata = ListMeta.newBuilder().setResourceVersion(Long.toString(revision));
    if (limit > 0 && found.size() > limit) {
      long remaining = Math.max(-1, (counting ? found.size() : start.remaining()) - limit);
      found = List.copyOf(found.subList(0, limit));
      metadata.setContinue(
          new ContinueToken(revision, remaining, found.get(limit - 1).key()).text());
      if (remaining > 0) {
        metadata.setRemainingItemCount(remaining);
      }
    }
    return encoder.list(reply, metadata.build(), found, loop.now());
  }

  static void reached(long revision, WatchCaches caches) {
    if (revision < 0) {
      throw new BadInput("resourceVersion: " + revision + " is negative");
    }
    if (revision > caches.revision()) {
      throw StatusErrors.tooNew(revision, caches.revision());
    }
  }

  static ApiException badOption(String option, String why) {
    return FieldErrors.one(
        StatusErrors.options("ListOptions"), "", errors -> errors.at(option).forbidden(why));
  }

  private ContinueToken start(RequestInfo request, WatchCache cache, boolean paged) {
    long version = request.number("resourceVersion", 0);
    String match = request.param("resourceVersionMatch");
    String token = request.param("continue");
    if (!match.isEmpty()
        && (!token.isEmpty()
            || request.param("resourceVersion").isEmpty()
            || !(match.equals("NotOlderThan") || (match.equals("Exact") && version != 0)))) {
      throw badOption(
          "resourceVersionMatch",
          "must be NotOlderThan or Exact, with a resourceVersion (not 0, for Exact) and without continue");
    }
    if (!request.param("sendInitialEvents").isEmpty()) {
      throw badOption("sendInitialEvents", "sendInitialEvents is forbidden for list");
    }
    if (!token.isEmpty() && version != 0) {
      throw new BadInput("specifying resource version is not allowed when using continue");
    }
    reached(version, caches);
    ContinueToken start =
        token.isEmpty()
            ? new ContinueToken(
                match.equals("Exact") || (match.isEmpty() && paged) ? version : 0, -1, "")
            : ContinueToken.parse(token);
    reached(start.revision(), caches);
    if (start.revision() != 0 && !cache.remembers(start.revision())) {
      throw token.isEmpty() ? StatusErrors.expired(version) : start.expired();
    }
    return start;
  }
}
