package io.hollowmark.front;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.internal.buffer.BufferInternal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/** Answers one request, in the encoding that its caller accepts. */
public final class Reply {
  public static final String JSON = "application/json";
  public static final String YAML = "application/yaml";
  private static final Logger LOG = LoggerFactory.getLogger(Reply.class);
  private static final int CHUNK_BYTES = 64 << 10;
  private static final int MAX_WARNINGS = 16;
  private static final int MAX_WARNING_LENGTH = 256;

  private final HttpServerResponse response;
  private final Optional<Format> format;
  private int warnings;

  public Reply(HttpServerRequest request) {
    response = request.response();
    format = Format.negotiate(request.getHeader("accept"));
  }

  /** Wraps the parts without copying them. */
  public static Buffer buffer(List<ByteString> parts) {
    if (parts.size() == 1) {
      return buffer(parts.get(0));
    }
    int size = 0;
    for (ByteString part : parts) {
      size += part.size();
    }
    ByteBuffer all = ByteBuffer.allocate(size);
    parts.forEach(part -> part.copyTo(all));
    return BufferInternal.buffer(Unpooled.wrappedBuffer(all.array()));
  }

  public static Buffer buffer(ByteString bytes) {
    return BufferInternal.buffer(Unpooled.wrappedBuffer(bytes.toByteArray()));
  }

  public HttpServerResponse response() {
    return response;
  }

  /** Refuses a caller that accepts nothing on offer. */
  @CanIgnoreReturnValue
  public Format format(Kind<?> kind) {
    return format
        .orElseThrow(
            () ->
                new ApiException(
                    406,
                    "NotAcceptable",
                    "only the following media types are accepted: "
                        + String.join(", ", JSON, YAML, Envelope.CONTENT_TYPE)))
        .of(kind);
  }

  /** Adds a line that kubectl and client-go show to their user. */
  public void warn(String text) {
    if (++warnings <= MAX_WARNINGS) {
      String printable = Ascii.truncate(text, MAX_WARNING_LENGTH, "...").replaceAll("[^ -~]", "?");
      response
          .headers()
          .add(
              "warning", "299 - \"" + printable.replace("\\", "\\\\").replace("\"", "\\\"") + "\"");
    }
  }

  /** Sends an object from its protobuf bytes. */
  public void object(int code, Kind<?> kind, ByteString bytes) {
    if (format.orElse(Format.JSON).protobuf() && kind.typed()) {
      send(code, Envelope.CONTENT_TYPE, Envelope.wrap(kind.apiVersion(), kind.name(), bytes));
    } else {
      document(code, ToJson.object(kind, kind.parse(bytes)));
    }
  }

  /** Sends a tree as YAML to a caller that asked for that, and else as JSON. */
  public void document(int code, JsonNode tree) {
    if (format.orElse(Format.JSON).encoding() == Format.Encoding.YAML) {
      DumperOptions options = new DumperOptions();
      options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
      send(
          code,
          YAML,
          ByteString.copyFromUtf8(
              new Yaml(options).dump(Json.MAPPER.convertValue(tree, Object.class))));
    } else {
      send(code, JSON, Json.bytes(tree));
    }
  }

  public void send(int code, String contentType, ByteString body) {
    if (!response.closed() && !response.headWritten()) {
      response.setStatusCode(code).putHeader("content-type", contentType).end(buffer(body));
    }
  }

  /** Sends a body of any size, taking its parts no faster than the caller reads. */
  public Future<Void> stream(String contentType, Iterator<ByteString> parts) {
    Promise<Void> done = Promise.promise();
    if (response.closed()) {
      return Future.succeededFuture();
    }
    response
        .putHeader("content-type", contentType)
        .exceptionHandler(gone -> {})
        .closeHandler(closed -> done.tryComplete());
    pump(parts, done);
    return done.future();
  }

  /** Sends the Status that a failure stands for. */
  public void failure(Throwable cause) {
    Status status = status(cause);
    if (status.getDetails().getRetryAfterSeconds() > 0 && !response.headWritten()) {
      response.putHeader(
          "retry-after", Integer.toString(status.getDetails().getRetryAfterSeconds()));
    }
    object(status.getCode(), Kinds.STATUS, status.toByteString());
  }

  private void pump(Iterator<ByteString> parts, Promise<Void> done) {
    while (!done.future().isComplete() && !response.ended()) {
      List<ByteString> chunk = new ArrayList<>();
      for (int size = 0;
          size < CHUNK_BYTES && parts.hasNext();
          size += chunk.get(chunk.size() - 1).size()) {
        chunk.add(parts.next());
      }
      if (!parts.hasNext()) {
        response.end(buffer(chunk));
        done.tryComplete();
        return;
      }
      if (!response.headWritten()) {
        response.setChunked(true);
      }
      response.write(buffer(chunk));
      if (response.writeQueueFull()) {
        response.drainHandler(drained -> pump(parts, done));
        return;
      }
    }
  }

  private static Status status(Throwable cause) {
    if (cause instanceof ApiException known) {
      return known.status();
    }
    if (cause instanceof BadInput) {
      return new ApiException(400, "BadRequest", String.valueOf(cause.getMessage())).status();
    }
    LOG.error("a request failed", cause);
    return new ApiException(500, "InternalError", "Internal error occurred: " + cause.getMessage())
        .status();
  }
}
