package io.hollowmark.scenario.steps;

/** A step did not get what it wanted. It has no stack trace: it is a result. */
public final class StepFailed extends RuntimeException {
  StepFailed(String message) {
    super(message, null, false, false);
  }
}
