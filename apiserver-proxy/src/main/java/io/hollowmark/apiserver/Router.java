package io.hollowmark.apiserver;

import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.Resources;
import io.hollowmark.apiserver.rest.Reads;
import io.hollowmark.apiserver.rest.Refusals;
import io.hollowmark.apiserver.rest.WriteRequests;
import io.hollowmark.apiserver.rest.Writes;
import io.hollowmark.apiserver.store.Store;
import io.hollowmark.front.ApiRequest;
import io.hollowmark.front.Authenticator;
import io.hollowmark.front.Reply;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;
import java.util.Set;

/** Authenticates each request and hands it to the code for its verb. */
final class Router implements io.vertx.core.Handler<HttpServerRequest> {
  private static final Set<String> HEALTH = Set.of("/healthz", "/livez", "/readyz");

  private final Authenticator authenticator;
  private final Reads reads;
  private final WriteRequests writes;

  Router(Authenticator authenticator, Store store, Writes writes, Loop loop) {
    this.authenticator = authenticator;
    this.reads = new Reads(store, loop);
    this.writes = new WriteRequests(writes, loop);
  }

  @Override
  public void handle(HttpServerRequest http) {
    Reply reply = new Reply(http);
    Future.succeededFuture()
        .compose(start -> route(http, ApiRequest.of(http), reply))
        .onFailure(reply::failure);
  }

  private Future<Void> route(HttpServerRequest http, ApiRequest request, Reply reply) {
    if (HEALTH.contains(request.path())) {
      reply.send(200, "text/plain", ByteString.copyFromUtf8("ok"));
    } else if (request.path().equals("/version")) {
      reply.json(200, Discovery.version());
    } else if (authenticator.caller(http).isEmpty()) {
      throw new ApiException(401, "Unauthorized", "Unauthorized");
    } else if (request.path().equals("/openapi/v2")) {
      reply.send(200, "application/octet-stream", ByteString.EMPTY);
    } else if (request.resource().isEmpty()) {
      reply.json(200, Discovery.at(request.path()).orElseThrow(Refusals::noSuchPath));
    } else {
      Resource<?> resource =
          Resources.find(request.group(), request.version(), request.resource())
              .orElseThrow(Refusals::noSuchPath);
      switch (request.verb()) {
        case GET -> reads.get(resource.kind(), request, reply);
        case LIST -> reads.list(resource, request, reply);
        case WATCH -> reads.watch(resource, request, reply);
        default -> {
          return writes.serve(resource, request, http, reply);
        }
      }
    }
    return Future.succeededFuture();
  }
}
