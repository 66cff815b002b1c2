package io.hollowmark.apiserver.request;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.http.Body;
import io.hollowmark.runtime.http.CountingResponseWriter;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Payload;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/** Answers one request, in the encoding that its caller accepts. */
public final class Reply implements Exchange {
  public static final String JSON = "application/json";
  public static final String YAML = "application/yaml";
  private static final Logger LOG = LoggerFactory.getLogger(Reply.class);
  private static final Headers PROTOBUF = Headers.of("content-type", Envelope.CONTENT_TYPE);
  private static final int CHUNK_BYTES = 64 << 10;

  /** As upstream, only larger answers are worth gzip. */
  private static final int COMPRESS_ABOVE_BYTES = 128 << 10;

  private static final int MAX_WARNINGS_LENGTH = 4096;
  private static final int MAX_WARNING_LENGTH = 256;

  private final CountingResponseWriter response;
  private final Optional<Format> format;
  private Headers headers = Headers.NONE;
  private List<String> warnings = List.of();
  private int warningsLength;
  private Runnable onResume = () -> {};
  private Runnable onCancel = () -> {};
  private boolean cancelled;
  private long webhookNanos;
  private long webhooksEnded = Long.MIN_VALUE;

  public Reply(Request request, ResponseWriter response) {
    this.response = new CountingResponseWriter(response);
    format = Format.negotiate(request.header("accept"));
  }

  /** 0 until the answer has begun. */
  public int code() {
    return response.code();
  }

  /** Notes a call that has just ended. Time in which several ran counts once. */
  public void waitedForWebhook(long from, long until) {
    webhookNanos += until - Math.max(from, webhooksEnded);
    webhooksEnded = until;
  }

  long webhookNanos() {
    return webhookNanos;
  }

  public long bytesWritten() {
    return response.bytes();
  }

  @Override
  public void cancel() {
    cancelled = true;
    onCancel.run();
  }

  @Override
  public void resume() {
    onResume.run();
  }

  /**
   * Begins a streamed answer.
   *
   * @param resumed runs whenever the writer has room again
   * @param left runs if the caller goes away, or at once if it has gone
   */
  public void begin(String contentType, Runnable resumed, Runnable left) {
    begin(200, Headers.of("content-type", contentType), resumed, left);
  }

  /** The same for an answer that another server gives. */
  public void begin(int code, Headers its, Runnable resumed, Runnable left) {
    onResume = resumed;
    onCancel = left;
    if (cancelled) {
      left.run();
    } else {
      response.begin(code, headers.with(its));
    }
  }

  /** Where the parts of a streamed answer go. */
  public ResponseWriter writer() {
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
    int room = MAX_WARNINGS_LENGTH - warningsLength;
    if (room > 0 && !text.isEmpty() && !warnings.contains(text)) {
      warnings = ImmutableList.<String>builder().addAll(warnings).add(text).build();
      warningsLength += text.length();
      String printable =
          Ascii.truncate(text, text.length() > room ? MAX_WARNING_LENGTH : room + 3, "...")
              .replaceAll("[^ -~]", "?");
      headers =
          headers.with(
              "warning", "299 - \"" + printable.replace("\\", "\\\\").replace("\"", "\\\"") + "\"");
    }
  }

  /** Sends an object from its protobuf bytes. */
  public void object(int code, Kind<?> kind, ByteString bytes) {
    object(code, kind, bytes, null);
  }

  /** The same, where the object that they encode may be at hand. */
  public void object(int code, Kind<?> kind, ByteString bytes, @Nullable Message decoded) {
    if (!format.orElse(Format.JSON).protobuf() || !kind.typed()) {
      document(code, ToJson.object(kind, decoded != null ? decoded : kind.parse(bytes)));
    } else if (!cancelled && code() == 0) {
      if (bytes.size() > COMPRESS_ABOVE_BYTES) {
        allowCompression();
      }
      response.send(
          code,
          headers.with(PROTOBUF),
          Payload.lazy(
              Envelope.size(kind, bytes.size()),
              decoded,
              () -> Envelope.wrap(kind.apiVersion(), kind.name(), bytes)));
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
    if (!cancelled && code() == 0) {
      if (body.size() > COMPRESS_ABOVE_BYTES) {
        allowCompression();
      }
      response.send(code, headers.with("content-type", contentType), body);
    }
  }

  /** Sends a body of any size, taking its parts no faster than the caller reads. */
  public Future<Void> stream(String contentType, Iterator<ByteString> parts) {
    List<ByteString> first = nextChunk(parts, COMPRESS_ABOVE_BYTES);
    if (!parts.hasNext()) {
      send(
          200,
          contentType,
          UnsafeByteOperations.unsafeWrap(ByteString.copyFrom(first).toByteArray()));
      return Future.succeededFuture();
    }
    Promise<Void> done = Promise.promise();
    allowCompression();
    begin(contentType, () -> pump(parts, done), done::tryComplete);
    if (!cancelled) {
      response.write(first);
    }
    pump(parts, done);
    return done.future();
  }

  /** Sends the Status that a failure stands for. */
  public void failure(Throwable cause) {
    Status status = status(cause);
    if (code() != 0) {
      response.abort(cause);
      return;
    }
    if (status.getDetails().getRetryAfterSeconds() > 0) {
      headers =
          headers.with("retry-after", Integer.toString(status.getDetails().getRetryAfterSeconds()));
    }
    object(status.getCode(), Kinds.STATUS, status.toByteString());
  }

  private void allowCompression() {
    headers = headers.with(List.of(ResponseWriter.COMPRESSIBLE));
  }

  private void pump(Iterator<ByteString> parts, Promise<Void> done) {
    try {
      while (!done.future().isComplete() && !response.full()) {
        response.write(nextChunk(parts, CHUNK_BYTES));
        if (!parts.hasNext()) {
          response.end();
          done.tryComplete();
        }
      }
    } catch (RuntimeException unencodable) {
      // After a pause this runs as a task of its own, and no caller would break the response off.
      if (!done.tryFail(unencodable)) {
        throw unencodable;
      }
    }
  }

  private static List<ByteString> nextChunk(Iterator<ByteString> parts, int bytes) {
    List<ByteString> chunk = new ArrayList<>();
    int size = 0;
    while (size < bytes && parts.hasNext()) {
      ByteString part = parts.next();
      chunk.add(part);
      size += part.size();
    }
    return chunk;
  }

  private static Status status(Throwable cause) {
    if (cause instanceof ApiException known) {
      return known.status();
    }
    if (cause instanceof Body.TooLarge) {
      return new ApiException(413, "RequestEntityTooLarge", String.valueOf(cause.getMessage()))
          .status();
    }
    if (cause instanceof BadInput || cause instanceof IOException) {
      return new ApiException(400, "BadRequest", String.valueOf(cause.getMessage())).status();
    }
    LOG.error("a request failed", cause);
    return new ApiException(500, "InternalError", "Internal error occurred: " + cause.getMessage())
        .status();
  }
}
