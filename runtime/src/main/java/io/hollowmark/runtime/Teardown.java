package io.hollowmark.runtime;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * Closes things in the reverse of the order in which they were added, each even if another fails.
 */
public final class Teardown implements AutoCloseable {
  private final Deque<AutoCloseable> parts = new ArrayDeque<>();

  @CanIgnoreReturnValue
  public <T extends AutoCloseable> T add(T part) {
    parts.push(part);
    return part;
  }

  /** Runs the set-up, and closes what it has added if it fails. */
  public <T> T unlessItFails(Supplier<T> setUp) {
    try {
      return setUp.get();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    while (!parts.isEmpty()) {
      try {
        parts.pop().close();
      } catch (Exception e) {
        LoggerFactory.getLogger(Teardown.class).warn("while stopping: {}", e.getMessage());
      }
    }
  }
}
