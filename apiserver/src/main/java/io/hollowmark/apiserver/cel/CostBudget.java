package io.hollowmark.apiserver.cel;

/**
 * What the expressions of one policy, webhook or custom object may still spend on one request. The
 * limits are upstream's.
 */
public final class CostBudget {
  static final long PER_EXPRESSION = 1_000_000;

  private long left = 10_000_000;

  public boolean exhausted() {
    return left < 0;
  }

  void spend(long cost) {
    left -= cost;
  }
}
