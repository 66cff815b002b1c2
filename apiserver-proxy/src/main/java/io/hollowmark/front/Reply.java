package io.hollowmark.front;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Strings;
import com.google.protobuf.ByteString;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers one request, in the encoding that its caller accepts. */
public final class Reply {
  public static final String JSON = "application/json";
  private static final Logger LOG = LoggerFactory.getLogger(Reply.class);

  private final HttpServerResponse response;
  private final boolean protobuf;

  public Reply(HttpServerRequest request) {
    response = request.response();
    protobuf = Strings.nullToEmpty(request.getHeader("accept")).startsWith(Envelope.CONTENT_TYPE);
  }

  public static Buffer buffer(ByteString bytes) {
    return io.vertx.core.internal.buffer.BufferInternal.buffer(
        io.netty.buffer.Unpooled.wrappedBuffer(bytes.asReadOnlyByteBuffer()));
  }

  public HttpServerResponse response() {
    return response;
  }

  public boolean protobuf(Kind<?> kind) {
    return protobuf && kind.typed();
  }

  /** Sends an object from its protobuf bytes. */
  public void object(int code, Kind<?> kind, ByteString bytes) {
    if (protobuf(kind)) {
      send(code, Envelope.CONTENT_TYPE, Envelope.wrap(kind.apiVersion(), kind.name(), bytes));
    } else {
      json(code, ToJson.object(kind, kind.parse(bytes)));
    }
  }

  public void json(int code, JsonNode tree) {
    send(code, JSON, Json.bytes(tree));
  }

  public void send(int code, String contentType, ByteString body) {
    if (!response.closed() && !response.headWritten()) {
      response.setStatusCode(code).putHeader("content-type", contentType).end(buffer(body));
    }
  }

  /** Sends the Status that a failure stands for. */
  public void failure(Throwable cause) {
    ApiException refusal;
    if (cause instanceof ApiException known) {
      refusal = known;
    } else if (cause instanceof BadInput) {
      refusal = new ApiException(400, "BadRequest", String.valueOf(cause.getMessage()));
    } else {
      LOG.error("a request failed", cause);
      refusal =
          new ApiException(500, "InternalError", "Internal error occurred: " + cause.getMessage());
    }
    object(refusal.status().getCode(), Kinds.STATUS, refusal.status().toByteString());
  }
}
