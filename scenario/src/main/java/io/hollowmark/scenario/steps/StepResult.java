package io.hollowmark.scenario.steps;

/**
 * How one step went.
 *
 * @param verdict {@code passed}, {@code failed}, {@code interrupted} or, if it was never reached,
 *     {@code skipped}
 * @param message why it failed, or what a wait left out
 */
public record StepResult(
    String name, String verdict, double startSeconds, double seconds, String message) {}
