package io.hollowmark.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Message;
import io.hollowmark.client.Call.Verb;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.ListPage;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.TokenBucket;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Typed calls to an API server, with client-go's manners: a rate limit, and up to ten more attempts
 * when the server sends Retry-After. A refusal fails with {@link ApiException}. Confined to its
 * loop.
 */
public final class ApiClient {
  private static final int MAX_RETRIES = 10;
  private static final String PAGE_SIZE = "500";

  private final Transport transport;
  private final Loop loop;
  private final @Nullable TokenBucket limit;

  public ApiClient(Transport transport, Loop loop) {
    this(transport, loop, null);
  }

  private ApiClient(Transport transport, Loop loop, @Nullable TokenBucket limit) {
    this.transport = transport;
    this.loop = loop;
    this.limit = limit;
  }

  /** A client with a loop and a connection of its own, and no rate limit. */
  public static ApiClient connect(Environment environment, ClusterAccess access, String userAgent) {
    return connect(environment, access, environment.newLoop(), userAgent);
  }

  /** The same on a given loop. */
  public static ApiClient connect(
      Environment environment, ClusterAccess access, Loop loop, String userAgent) {
    Transport transport =
        new ConnectionTransport(
            new AuthenticatedConnection(environment, access, loop),
            access.server(),
            Headers.of("user-agent", userAgent).with(access.headers()),
            loop);
    return new ApiClient(
        new ObservedTransport(transport, environment.telemetry(), loop, userAgent), loop);
  }

  /** A client on the same connection, with an allowance of its own. */
  public ApiClient limitedTo(RateLimit rate) {
    return new ApiClient(transport, loop, new TokenBucket(rate.qps(), rate.burst(), loop.nanos()));
  }

  /** The same, and a run can tell by the name when this limit holds it back. */
  public ApiClient limitedTo(RateLimit rate, String name, Telemetry telemetry) {
    TokenBucket bucket = new TokenBucket(rate.qps(), rate.burst(), loop.nanos());
    telemetry.addRateLimiter(name, bucket);
    return new ApiClient(transport, loop, bucket);
  }

  public Loop loop() {
    return loop;
  }

  public Transport transport() {
    return transport;
  }

  /** Sends any call. The answer stays encoded, which saves work when it is not needed. */
  public Future<Response> send(Call call) {
    return throttled(call, 0);
  }

  public <T extends Message> Future<T> send(Call call, Kind<T> answer) {
    return send(call).map(response -> response.as(answer));
  }

  public <T extends Message> Future<T> get(Kind<T> kind, String namespace, String name) {
    return send(Call.to(Verb.GET, kind, namespace, name), kind);
  }

  public <T extends Message> Future<T> create(Kind<T> kind, T object) {
    return send(Call.create(kind, object), kind);
  }

  public <T extends Message> Future<T> update(Kind<T> kind, T object) {
    return send(Call.to(Verb.PUT, kind, ObjectMetas.of(object)).body(kind, object), kind);
  }

  public <T extends Message> Future<T> updateStatus(Kind<T> kind, T object) {
    return send(
        Call.to(Verb.PUT, kind, ObjectMetas.of(object)).subresource("status").body(kind, object),
        kind);
  }

  public <T extends Message> Future<T> patch(
      Kind<T> kind, ObjectMeta object, PatchType type, JsonNode patch) {
    return send(Call.to(Verb.PATCH, kind, object).body(type, patch), kind);
  }

  /** Deletes the object with this uid, if it has one, and never a later one of the same name. */
  public Future<Void> delete(Kind<?> kind, ObjectMeta object) {
    return delete(kind, object, DeleteOptions.newBuilder());
  }

  public Future<Void> delete(Kind<?> kind, ObjectMeta object, DeleteOptions.Builder options) {
    if (!object.getUid().isEmpty()) {
      options.getPreconditionsBuilder().setUid(object.getUid());
    }
    return send(Call.to(Verb.DELETE, kind, object).body(Kinds.DELETE_OPTIONS, options.build()))
        .mapEmpty();
  }

  /** Lists the current objects page by page, or in one piece if the pages expire on the way. */
  public <T extends Message> Future<List<T>> list(Kind<T> kind, Query query) {
    List<T> items = new ArrayList<>();
    return pages(kind, query, query.call(Verb.LIST, kind).param("limit", PAGE_SIZE), items::add)
        .recover(
            failure -> {
              if (ApiException.code(failure) != 410) {
                return Future.failedFuture(failure);
              }
              items.clear();
              return pages(kind, query, query.call(Verb.LIST, kind), items::add);
            })
        .map(items);
  }

  /**
   * Sends a list call and follows its continue tokens. Returns the list's resource version. A later
   * page is asked for again after a passing failure, or a long list would never end on a server
   * that fails now and then.
   */
  public <T extends Message> Future<String> pages(
      Kind<T> kind, Query query, Call first, Consumer<T> each) {
    return follow(kind, query, send(first), each);
  }

  private <T extends Message> Future<String> follow(
      Kind<T> kind, Query query, Future<Response> answer, Consumer<T> each) {
    return answer.compose(
        response -> {
          ListMeta page = ListPage.decode(kind, response.body(), each);
          String next = page.getContinue();
          return next.isEmpty()
              ? Future.succeededFuture(page.getResourceVersion())
              : follow(
                  kind,
                  query,
                  Retries.patiently(
                      loop,
                      () ->
                          send(
                              query
                                  .call(Verb.LIST, kind)
                                  .param("continue", next)
                                  .param("limit", PAGE_SIZE))),
                  each);
        });
  }

  private Future<Response> throttled(Call call, int retries) {
    Duration wait = limit == null ? Duration.ZERO : limit.reserve(loop.nanos());
    return wait.isZero()
        ? attempt(call, retries)
        : loop.sleep(wait).compose(due -> attempt(call, retries));
  }

  private Future<Response> attempt(Call call, int retries) {

    return transport
        .send(call)
        .compose(
            response -> {
              if (response.ok()) {
                return Future.succeededFuture(response);
              }
              Duration retryAfter = response.retryAfter();
              if (retryAfter != null
                  && retries < MAX_RETRIES
                  && (response.code() == 429 || response.code() >= 500)) {
                return loop.sleep(retryAfter).compose(due -> throttled(call, retries + 1));
              }
              return Future.failedFuture(ApiException.of(response));
            });
  }
}
