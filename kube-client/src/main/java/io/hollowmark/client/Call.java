package io.hollowmark.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.net.UrlEscapers;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StatusChange;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Payload;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One request, built up step by step. */
public final class Call {
  /** Upstream's verbs, each with its HTTP method. */
  public enum Verb {
    GET("GET"),
    LIST("GET"),
    WATCH("GET"),
    POST("POST"),
    PUT("PUT"),
    PATCH("PATCH"),
    DELETE("DELETE"),
    DELETECOLLECTION("DELETE");

    private final String method;

    Verb(String method) {
      this.method = method;
    }

    public String method() {
      return method;
    }
  }

  private static final com.google.common.escape.Escaper SEGMENT =
      UrlEscapers.urlPathSegmentEscaper();
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(70);
  private static final String JSON = "application/json";
  private static final Headers ACCEPT_JSON = Headers.of("accept", JSON + ", */*");
  private static final Headers ACCEPT_PROTOBUF =
      Headers.of("accept", Envelope.CONTENT_TYPE + "," + JSON);

  private final Verb verb;
  private final boolean protobuf;
  private String uri;
  private String resource;
  private char separator = '?';
  private @Nullable String contentType;
  private Payload body = Payload.EMPTY;
  private Duration timeout = DEFAULT_TIMEOUT;

  private Call(Verb verb, String path, String resource, boolean protobuf) {
    this.verb = verb;
    this.uri = path;
    this.resource = resource;
    this.protobuf = protobuf;
  }

  /** A call on a collection if the name is empty, and across namespaces if the namespace is. */
  public static Call to(Verb verb, Kind<?> kind, String namespace, String name) {
    StringBuilder path = new StringBuilder(128).append(kind.root());
    if (kind.namespaced() && !namespace.isEmpty()) {
      path.append("/namespaces/").append(SEGMENT.escape(namespace));
    }
    path.append('/').append(kind.plural());
    if (!name.isEmpty()) {
      path.append('/').append(SEGMENT.escape(name));
    }
    return new Call(verb, path.toString(), kind.plural(), kind.typed());
  }

  public static Call to(Verb verb, Kind<?> kind, ObjectMeta object) {
    return to(verb, kind, object.getNamespace(), object.getName());
  }

  public static <T extends Message> Call create(Kind<T> kind, T object) {
    return to(Verb.POST, kind, ObjectMetas.of(object).getNamespace(), "").body(kind, object);
  }

  /** A GET outside the resources, such as {@code /version}. */
  public static Call path(String path) {
    return new Call(Verb.GET, path, "", false);
  }

  /** Comes before any parameter. */
  @CanIgnoreReturnValue
  public Call subresource(String name) {
    uri += "/" + name;
    resource += "/" + name;
    return this;
  }

  /** Adds a query parameter, unless its value is empty. */
  @CanIgnoreReturnValue
  public Call param(String name, String value) {
    if (!value.isEmpty()) {
      uri += separator + name + "=" + UrlEscapers.urlFormParameterEscaper().escape(value);
      separator = '&';
    }
    return this;
  }

  /** Gives up after this long, and tells the server so. */
  @CanIgnoreReturnValue
  public Call timeout(Duration limit) {
    return deadline(limit).param("timeout", GoDuration.format(limit));
  }

  /** Gives up after this long, without telling the server. */
  @CanIgnoreReturnValue
  public Call deadline(Duration limit) {
    timeout = limit;
    return this;
  }

  @CanIgnoreReturnValue
  public <T extends Message> Call body(Kind<T> kind, T object) {
    return protobuf && kind.typed()
        ? body(
            Envelope.CONTENT_TYPE,
            Payload.lazy(
                Envelope.size(kind, object.getSerializedSize()),
                object,
                () -> Envelope.wrap(kind, object)))
        : body(JSON, Json.bytes(ToJson.object(kind, object)));
  }

  @CanIgnoreReturnValue
  public Call body(PatchType type, JsonNode patch) {
    return body(type.contentType(), Json.bytes(patch));
  }

  /** A strategic merge patch, and the change of status that it comes to. */
  @CanIgnoreReturnValue
  public Call body(JsonNode patch, StatusChange result) {
    return body(PatchType.STRATEGIC.contentType(), Payload.of(Json.bytes(patch), result));
  }

  @CanIgnoreReturnValue
  public Call body(String type, ByteString bytes) {
    return body(type, Payload.of(bytes));
  }

  private Call body(String type, Payload payload) {
    contentType = type;
    body = payload;
    return this;
  }

  public ByteString body() {
    return body.bytes();
  }

  public Payload payload() {
    return body;
  }

  public Verb verb() {
    return verb;
  }

  /** {@code pods} or {@code pods/status}; empty outside the resources. */
  public String resource() {
    return resource;
  }

  public String uri() {
    return uri;
  }

  /** What it accepts, and what its body is. */
  Headers headers() {
    Headers accept = protobuf ? ACCEPT_PROTOBUF : ACCEPT_JSON;
    return contentType == null ? accept : accept.with("content-type", contentType);
  }

  public Duration allowedTime() {
    return timeout;
  }

  @Override
  public String toString() {
    return verb.method() + " " + uri;
  }
}
