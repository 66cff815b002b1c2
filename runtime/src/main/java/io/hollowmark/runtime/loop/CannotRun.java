package io.hollowmark.runtime.loop;

/** The input is fine but the surroundings are not: a server is away, a port is taken. */
public class CannotRun extends RuntimeException {
  public CannotRun(String message) {
    super(message);
  }

  public CannotRun(String message, Throwable cause) {
    super(message, cause);
  }
}
