package io.hollowmark.apiserver.cel;

/** An expression gave no result. The message says why. */
public final class EvaluationError extends Exception {
  private static final long serialVersionUID = 1;

  EvaluationError(String message) {
    super(message, null, false, false);
  }

  /** The same, naming the expression as admission's messages do. */
  public EvaluationError in(Expression expression) {
    return new EvaluationError(
        "expression '" + expression.text() + "' resulted in error: " + getMessage());
  }
}
