package io.hollowmark.runtime.loop;

/** A timer or stream that can be stopped. Cancelling twice, or after the end, does nothing. */
@FunctionalInterface
public interface Cancellable {
  Cancellable NOTHING = () -> {};

  void cancel();
}
