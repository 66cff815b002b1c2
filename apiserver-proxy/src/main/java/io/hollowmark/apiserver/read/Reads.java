package io.hollowmark.apiserver.read;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import io.hollowmark.apiserver.resource.Problems;
import io.hollowmark.apiserver.resource.Refusals;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.store.Entry;
import io.hollowmark.apiserver.store.Selection;
import io.hollowmark.apiserver.store.Shelf;
import io.hollowmark.apiserver.store.Shelves;
import io.hollowmark.front.ApiRequest;
import io.hollowmark.front.Reply;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Query;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import java.util.List;

/** Serves GET and LIST from the shelves. */
public final class Reads {

  private final Shelves shelves;
  private final Loop loop;

  public Reads(Shelves shelves, Loop loop) {
    this.shelves = shelves;
    this.loop = loop;
  }

  public static Selection selection(Resource<?> resource, ApiRequest request) {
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

  public Entry find(Resource<?> resource, ApiRequest request) {
    reached(request.number("resourceVersion", 0), shelves);
    Entry entry = shelves.of(resource.shelf()).get(Metas.key(request.namespace(), request.name()));
    if (entry == null) {
      throw Refusals.notFound(resource.kind(), request.name());
    }
    return entry;
  }

  public void get(Resource<?> resource, ApiRequest request, Reply reply) {
    Rendering.of(resource, request, reply).object(reply, 200, find(resource, request), loop.now());
  }

  public Future<Void> list(Resource<?> resource, ApiRequest request, Reply reply) {
    Rendering rendering = Rendering.of(resource, request, reply);
    Selection selection = selection(resource, request);
    Shelf shelf = shelves.of(resource.shelf());
    // As from upstream's watch cache, version 0 comes in one piece.
    int limit =
        request.param("resourceVersion").equals("0")
            ? 0
            : Ints.saturatedCast(request.number("limit", 0));
    ContinueToken start = start(request, shelf, limit > 0);
    long revision = start.revision() == 0 ? shelves.revision() : start.revision();
    // The first page of an unfiltered list counts what is left, and the token carries the count
    // along.
    boolean counting =
        start.lastKey().isEmpty()
            && selection.labels().requirements().isEmpty()
            && selection.fields().requirements().isEmpty();
    List<Entry> found =
        shelf.select(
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
    return rendering.list(reply, metadata.build(), found, loop.now());
  }

  static void reached(long revision, Shelves shelves) {
    if (revision < 0) {
      throw new BadInput("resourceVersion: " + revision + " is negative");
    }
    if (revision > shelves.revision()) {
      throw Refusals.tooNew(revision, shelves.revision());
    }
  }

  static ApiException badOption(String option, String why) {
    return Problems.one(
        Refusals.options("ListOptions"), "", problems -> problems.at(option).forbidden(why));
  }

  private ContinueToken start(ApiRequest request, Shelf shelf, boolean paged) {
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
    reached(version, shelves);
    ContinueToken start =
        token.isEmpty()
            ? new ContinueToken(
                match.equals("Exact") || (match.isEmpty() && paged) ? version : 0, -1, "")
            : ContinueToken.parse(token);
    reached(start.revision(), shelves);
    if (start.revision() != 0 && !shelf.remembers(start.revision())) {
      throw token.isEmpty() ? Refusals.expired(version) : start.expired();
    }
    return start;
  }
}
