package io.hollowmark.front;

import com.google.common.base.Strings;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;

/** Reads request bodies, up to upstream's limit. */
public final class Bodies {
  public static final int MAX_BYTES = 3 << 20;

  private Bodies() {}

  /**
   * Call it before the request's handler returns. Fails as soon as the body is known to be too
   * large.
   */
  public static Future<ByteString> read(HttpServerRequest request) {
    Promise<ByteString> body = Promise.promise();
    Long declared = Longs.tryParse(Strings.nullToEmpty(request.getHeader("content-length")));
    if (declared != null && declared > MAX_BYTES) {
      return Future.failedFuture(tooLarge());
    }
    Buffer received =
        Buffer.buffer(declared == null ? 0 : (int) Math.max(0, Math.min(declared, 16 << 10)));
    request
        .handler(
            chunk -> {
              if (received.length() + chunk.length() > MAX_BYTES) {
                body.tryFail(tooLarge());
              } else if (!body.future().isComplete()) {
                received.appendBuffer(chunk);
              }
            })
        .exceptionHandler(cause -> body.tryFail(new BadInput("the body was cut off", cause)))
        .endHandler(end -> body.tryComplete(UnsafeByteOperations.unsafeWrap(received.getBytes())));
    return body.future();
  }

  private static ApiException tooLarge() {
    return new ApiException(
        413, "RequestEntityTooLarge", "Request entity too large: limit is " + MAX_BYTES);
  }
}
