package io.hollowmark.scenario.steps;

/**
 * How one step went.
 *
 * @param verdict {@code passed}, {@code failed}, {@code interrupted} or, if it was never reached,
 *     {@code skipped}
 * @param message why it failed, or what a wait left out
 * @param limitedBy the name of what held it back for longest; empty if it took no time
 * @param limit the same in words
 */
public record StepResult(
    String name,
    String verdict,
    double startSeconds,
    double seconds,
    String message,
    String limitedBy,
    String limit) {
  /** For a step that has not ended, or was never reached. */
  public StepResult(String name, String verdict, double startSeconds) {
    this(name, verdict, startSeconds, 0, "", "", "");
  }
}
