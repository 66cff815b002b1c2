package io.hollowmark.scenario.steps;

/**
 * A step has failed. That is a result of the run and no fault in the code, so it has no stack
 * trace.
 */
public final class StepFailed extends RuntimeException {
  StepFailed(String message) {
    super(message, null, false, false);
  }
}
