package io.hollowmark.client;

import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.ForwardingResponseWriter;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Identity;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a cluster as one user. It adds the user's token and the server's path prefix to
 * each request, and connects anew when the user's certificate changes. Confined to its loop.
 */
public final class AuthenticatedConnection implements Connection {
  private final Environment environment;
  private final ClusterAccess access;
  private final Loop loop;
  private final String pathPrefix;
  private @Nullable Identity identity;
  private Connection connection;
  private boolean closed;

  public AuthenticatedConnection(Environment environment, ClusterAccess access, Loop loop) {
    this.environment = environment;
    this.access = access;
    this.loop = loop;
    pathPrefix = access.pathPrefix();
    identity = access.credentials().latest().identity();
    connection = environment.connect(access.endpoint(identity), loop);
  }

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    if (access.credentials() instanceof Credentials fixed) {
      return send(request, fixed, response);
    }
    AwaitingCredentials exchange = new AwaitingCredentials();
    access
        .credentials()
        .current(loop)
        .onComplete(
            credentials -> {
              if (!exchange.cancelled) {
                exchange.sent =
                    send(request, credentials, new RejectionWatch(credentials, response));
              }
            },
            failure ->
                loop.execute(
                    () -> {
                      if (!exchange.cancelled) {
                        response.abort(new IOException(failure.getMessage(), failure));
                      }
                    }));
    return exchange;
  }

  @Override
  public void close() {
    closed = true;
    connection.close();
  }

  private Exchange send(Request request, Credentials credentials, ResponseWriter response) {
    if (!closed && !Objects.equals(credentials.identity(), identity)) {
      identity = credentials.identity();
      connection.close();
      connection = environment.connect(access.endpoint(identity), loop);
    }
    if (credentials.token() == null && pathPrefix.isEmpty()) {
      return connection.handle(request, response);
    }
    Headers headers =
        credentials.token() == null
            ? request.headers()
            : request.headers().with("authorization", "Bearer " + credentials.token());
    return connection.handle(
        new Request(request.method(), pathPrefix + request.uri(), headers, request.body(), null),
        response);
  }

  private static final class AwaitingCredentials implements Exchange {
    Exchange sent = Exchange.DONE;
    boolean cancelled;

    @Override
    public void cancel() {
      cancelled = true;
      sent.cancel();
    }

    @Override
    public void resume() {
      sent.resume();
    }
  }

  /** Tells the source of the credentials about a 401, so that it renews them. */
  private final class RejectionWatch extends ForwardingResponseWriter {
    private final Credentials credentials;

    RejectionWatch(Credentials credentials, ResponseWriter response) {
      super(response);
      this.credentials = credentials;
    }

    @Override
    protected void answering(int code) {
      if (code == 401) {
        access.credentials().rejected(credentials);
      }
    }
  }
}
