package io.hollowmark.runtime.loop;

/** The user asked the command to stop. The thread's flag is clear, so that clean-up can block. */
public final class Interrupted extends RuntimeException {
  public Interrupted() {
    super("interrupted");
  }
}
