package io.hollowmark.apiserver;

import com.google.common.base.CharMatcher;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.catalog.Catalog;
import io.hollowmark.apiserver.discovery.Discovery;
import io.hollowmark.apiserver.discovery.OpenApi;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.RequestMetrics;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.Store;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;

/** Serves the paths outside the resources: health, version, metrics, discovery and OpenAPI. */
final class NonResourceHandler {

  private static final ByteString OK = ByteString.copyFromUtf8("ok");
  private static final String TEXT = "text/plain; charset=utf-8";
  private final Store store;
  private final Catalog catalog;
  private final RequestMetrics metrics;

  NonResourceHandler(Store store, Catalog catalog, RequestMetrics metrics) {
    this.store = store;
    this.catalog = catalog;
    this.metrics = metrics;
    GaugeWithCallback.builder()
        .name("apiserver_storage_objects")
        .help("Stored objects.")
        .labelNames("resource")
        .callback(
            gauge ->
                catalog.all().stream()
                    .map(Resource::storageName)
                    .distinct()
                    .forEach(
                        storageName ->
                            gauge.call(store.caches().of(storageName).size(), storageName)))
        .register(metrics.registry());
  }

  void servePublic(RequestInfo request, Reply reply) {
    switch (request.path()) {
      case "/livez" -> reply.send(200, TEXT, OK);
      case "/healthz", "/readyz" ->
          store
              .catchUp()
              .onComplete(
                  reached -> reply.send(200, TEXT, OK),
                  failure ->
                      reply.send(500, TEXT, ByteString.copyFromUtf8("the store does not answer")));
      default -> reply.document(200, Discovery.version());
    }
  }

  void serve(RequestInfo request, Reply reply) {
    String path = CharMatcher.is('/').trimTrailingFrom(request.path());
    switch (path) {
      case "/metrics" -> reply.send(200, RequestMetrics.CONTENT_TYPE, metrics.scrape());
      // kubectl wants an answer here before it applies a List, and an empty document is enough.
      case "/openapi/v2" -> reply.send(200, "application/octet-stream", ByteString.EMPTY);
      default ->
          reply.document(
              200,
              (path.startsWith(OpenApi.ROOT)
                      ? OpenApi.at(path, catalog.all())
                      : Discovery.at(path, catalog.all()))
                  .orElseThrow(StatusErrors::noSuchPath));
    }
  }
}
