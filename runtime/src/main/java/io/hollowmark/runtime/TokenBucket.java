package io.hollowmark.runtime;

import java.time.Duration;

/** A rate with a burst allowance, as in client-go. It starts full. Confined to one loop. */
public final class TokenBucket {
  private final double perNano;
  private final int burst;
  private double tokens;
  private long updated;

  public TokenBucket(double perSecond, int burst, long nowNanos) {
    this.perNano = perSecond / 1e9;
    this.burst = burst;
    this.tokens = burst;
    this.updated = nowNanos;
  }

  /** Takes a token, on credit if need be, and returns how long to wait before using it. */
  public Duration reserve(long nowNanos) {
    refill(nowNanos);
    tokens--;
    return tokens >= 0 ? Duration.ZERO : Duration.ofNanos((long) (-tokens / perNano));
  }

  /** Takes a token if one is there. */
  public boolean tryTake(long nowNanos) {
    refill(nowNanos);
    if (tokens < 1) {
      return false;
    }
    tokens--;
    return true;
  }

  private void refill(long nowNanos) {
    tokens = Math.min(burst, tokens + (nowNanos - updated) * perNano);
    updated = nowNanos;
  }
}
