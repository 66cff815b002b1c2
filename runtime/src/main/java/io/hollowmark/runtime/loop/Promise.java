package io.hollowmark.runtime.loop;

import static com.google.common.base.Preconditions.checkState;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import org.jspecify.annotations.Nullable;

/** The writing end of a {@link Future}. Only the methods named {@code try} may find it ended. */
public final class Promise<T> {
  private final Future<T> future = new Future<>();

  private Promise() {}

  public static <T> Promise<T> promise() {
    return new Promise<>();
  }

  public Future<T> future() {
    return future;
  }

  public void complete() {
    complete(null);
  }

  public void complete(@Nullable T result) {
    checkState(tryComplete(result), "the future has ended already");
  }

  public void fail(Throwable cause) {
    checkState(tryFail(cause), "the future has ended already");
  }

  /** Ends it as the other one has ended. */
  public void handle(Future<T> ended) {
    ended.onComplete(this::complete, this::fail);
  }

  @CanIgnoreReturnValue
  public boolean tryComplete() {
    return tryComplete(null);
  }

  @CanIgnoreReturnValue
  public boolean tryComplete(@Nullable T result) {
    return future.settle(result, null);
  }

  @CanIgnoreReturnValue
  public boolean tryFail(Throwable cause) {
    return future.settle(null, cause);
  }
}
