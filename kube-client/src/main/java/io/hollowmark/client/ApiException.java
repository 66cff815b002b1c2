package io.hollowmark.client;

import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import java.io.IOException;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A request that the server refused, or is about to refuse. It has no stack trace: it is routine.
 */
public final class ApiException extends RuntimeException {
  private final Status status;

  public ApiException(Status status) {
    super(status.getMessage(), null, false, false);
    this.status = status;
  }

  public ApiException(int code, String reason, String message) {
    this(
        Status.newBuilder()
            .setStatus("Failure")
            .setCode(code)
            .setReason(reason)
            .setMessage(message)
            .build());
  }

  /** From an error answer, whether or not it holds a Status. */
  public static ApiException of(Response response) {
    Status status;
    try {
      status = response.as(Kinds.STATUS);
    } catch (BadInput notAStatus) {
      status = Status.getDefaultInstance();
    }
    if (status.getMessage().isEmpty()) {
      String text =
          response
              .body()
              .substring(0, Math.min(200, response.body().size()))
              .toStringUtf8()
              .strip();
      return new ApiException(
          response.code(),
          "",
          "the server answered " + response.code() + (text.isEmpty() ? "" : ": " + text));
    }
    return new ApiException(status.toBuilder().setCode(response.code()).build());
  }

  /** The HTTP code behind a failure; 0 if the server gave no answer. */
  public static int code(Throwable failure) {
    return failure instanceof ApiException refused ? refused.status.getCode() : 0;
  }

  /** Whether the same request may well succeed later. */
  public static boolean temporary(Throwable failure) {
    return failure instanceof IOException || code(failure) == 429 || code(failure) >= 500;
  }

  /** For {@code Future.recover}: treats the given codes as success. */
  public static Function<Throwable, Future<Void>> ignoring(int... codes) {
    return failure ->
        IntStream.of(codes).anyMatch(code -> code == code(failure))
            ? Future.succeededFuture()
            : Future.failedFuture(failure);
  }

  public Status status() {
    return status;
  }
}
