package io.hollowmark.proxy;

import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.Tunnel;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Credentials;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;

/** One server behind the proxy. Confined to the proxy's loop. */
final class Backend {
  private final String name;
  private final ClusterAccess access;
  private final Tunnel trusted;
  private final Tunnel anonymous;

  Backend(String name, ClusterAccess access, Engine engine, Loop loop) {
    this.name = name;
    this.access = access;
    trusted = engine.tunnel(access, loop);
    anonymous = engine.tunnel(access.as(new Credentials(null, null)), loop);
  }

  String name() {
    return name;
  }

  /** Opens the caller's request here, with the caller's identity and no other header yet. */
  Future<Tunnel.Passage> open(HttpServerRequest request, Callers.Known caller) {
    String uri = request.query() == null ? request.path() : request.path() + "?" + request.query();
    if (caller.anonymous()) {
      return anonymous.open(request.method(), uri);
    }
    return trusted
        .open(request.method(), uri)
        .map(
            passage -> {
              try {
                (caller.impersonation().isEmpty() ? access.headers() : caller.impersonation())
                    .forEach(
                        header ->
                            passage.request().headers().add(header.getKey(), header.getValue()));
                return passage;
              } catch (IllegalArgumentException e) {
                passage.close(false);
                throw new BadInput("the caller's name or groups cannot be written in a header", e);
              }
            });
  }

  ApiException unavailable(Throwable cause) {
    return new ApiException(
        503,
        "ServiceUnavailable",
        "the proxy cannot reach its backend " + name + ": " + Tunnel.reason(cause));
  }

  void close() {
    trusted.close();
    anonymous.close();
  }
}
