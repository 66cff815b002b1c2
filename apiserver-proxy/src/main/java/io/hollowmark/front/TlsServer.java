package io.hollowmark.front;

import com.google.common.net.HostAndPort;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.failure.CannotRun;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.kube.pki.Trust;
import io.vertx.core.Future;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.Http2Settings;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.KeyCertOptions;
import java.net.URI;

/** An HTTPS port that speaks HTTP/2 and HTTP/1.1, and asks for client certificates. */
public final class TlsServer {
  private static final int MAX_STREAMS = 1000;
  private static final int WINDOW_BYTES = 1 << 20;

  /** As upstream: a long selector goes in the URL. */
  private static final int HEADER_BYTES = 1 << 20;

  private final HttpServer server;
  private final URI address;

  private TlsServer(HttpServer server, URI address) {
    this.server = server;
    this.address = address;
  }

  /** Call it on the loop that is to handle the requests. */
  public static Future<TlsServer> start(
      Engine engine,
      Listening where,
      CertificateAuthority authority,
      Trust clients,
      io.vertx.core.Handler<HttpServerRequest> requests) {
    HttpServerOptions options =
        new HttpServerOptions()
            .setSsl(true)
            .setUseAlpn(true)
            .setSslEngineOptions(Engine.tlsEngine())
            .setKeyCertOptions(KeyCertOptions.wrap(authority.server(where.names())))
            .setTrustOptions(clients.options())
            .setClientAuth(ClientAuth.REQUEST)
            .setInitialSettings(
                new Http2Settings()
                    .setMaxConcurrentStreams(MAX_STREAMS)
                    .setMaxHeaderListSize(HEADER_BYTES)
                    .setHeaderTableSize(Engine.HEADER_TABLE_BYTES)
                    .setInitialWindowSize(WINDOW_BYTES))
            .setHttp2ConnectionWindowSize(WINDOW_BYTES)
            // Kubelets cancel watches in bursts, which Vert.x would take for an attack.
            .setHttp2RstFloodMaxRstFramePerWindow(100_000);
    options
        .setSslHandshakeTimeout(60)
        .setAcceptBacklog(4096)
        .setHandle100ContinueAutomatically(true)
        .setMaxHeaderSize(HEADER_BYTES)
        .setMaxInitialLineLength(HEADER_BYTES);
    return engine
        .vertx()
        .createHttpServer(options)
        .requestHandler(requests)
        .connectionHandler(connection -> connection.exceptionHandler(gone -> {}))
        .exceptionHandler(handshake -> {})
        .listen(where.port(), where.address())
        .map(
            server ->
                new TlsServer(
                    server,
                    URI.create(
                        "https://"
                            + HostAndPort.fromParts(where.dialAddress(), server.actualPort()))))
        .recover(
            failure ->
                Future.failedFuture(
                    new CannotRun(
                        "cannot listen on "
                            + HostAndPort.fromParts(where.address(), where.port())
                            + ": "
                            + failure.getMessage(),
                        failure)));
  }

  public URI address() {
    return address;
  }

  public Future<Void> stop() {
    return server.close();
  }
}
