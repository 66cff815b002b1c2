package io.hollowmark.kube.client;

import com.google.common.base.Throwables;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.Credentials;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Opens requests to one server as one user, and leaves their bodies and answers to the caller. It
 * dials as many connections as the open requests need. Confined to its loop.
 */
public final class Tunnel {
  private static final long CANCEL = 8;

  /** One request, with the credentials on it. Whoever opened it closes it. */
  public final class Passage {
    private final HttpClientRequest request;
    private final Connections.Link link;
    private final Credentials credentials;

    private Passage(HttpClientRequest request, Connections.Link link, Credentials credentials) {
      this.request = request;
      this.link = link;
      this.credentials = credentials;
    }

    public HttpClientRequest request() {
      return request;
    }

    public Future<HttpClientResponse> response() {
      return request
          .response()
          .onSuccess(
              response -> {
                link.heard();
                if (response.statusCode() == 401) {
                  access.credentials().rejected(credentials);
                }
              });
    }

    void heard() {
      link.heard();
    }

    /** Frees the stream, and cancels it unless it ran to its end. Call it once. */
    public void close(boolean whole) {
      if (!whole) {
        request.reset(CANCEL);
      }
      // Later, because Vert.x counts the stream as open until its handlers have returned.
      loop.execute(link::release);
    }
  }

  private final Connections connections;
  private final ClusterAccess access;
  private final Loop loop;
  private final String pathPrefix;

  Tunnel(Connections connections, ClusterAccess access, Loop loop) {
    this.connections = connections;
    this.access = access;
    this.loop = loop;
    pathPrefix = access.pathPrefix();
  }

  /** Opens a request for a path and query, which go behind the server's own path prefix. */
  public Future<Passage> open(HttpMethod method, String uri) {
    return credentials()
        .compose(
            credentials ->
                connections
                    .take(credentials.identity())
                    .compose(
                        link ->
                            link.connection()
                                .request(
                                    new RequestOptions()
                                        .setMethod(method)
                                        .setHost(access.serverName())
                                        .setPort(access.port())
                                        .setURI(pathPrefix.isEmpty() ? uri : pathPrefix + uri))
                                .onFailure(refused -> loop.execute(link::release))
                                .map(
                                    request -> {
                                      if (credentials.token() != null) {
                                        request.putHeader(
                                            "authorization", "Bearer " + credentials.token());
                                      }
                                      return new Passage(request, link, credentials);
                                    })));
  }

  /** Why a request failed, in the words of its first cause. */
  public static String reason(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    return Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
  }

  /** Drops the connections; open requests and later ones fail. */
  public void close() {
    connections.close();
  }

  private Future<Credentials> credentials() {
    CompletableFuture<Credentials> current = access.credentials().current();
    if (current.isDone() && !current.isCompletedExceptionally()) {
      return Future.succeededFuture(current.join());
    }
    Promise<Credentials> renewed = Promise.promise();
    var unused = current.whenCompleteAsync(renewed::complete, loop);
    return renewed.future();
  }
}
