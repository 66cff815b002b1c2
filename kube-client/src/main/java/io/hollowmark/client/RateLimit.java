package io.hollowmark.client;

import io.hollowmark.kube.failure.BadInput;

/** A client's own limit, as {@code --kube-api-qps} and {@code --kube-api-burst} set it. */
public record RateLimit(double qps, int burst) {
  public RateLimit {
    if (!(qps > 0) || burst < 1) {
      throw new BadInput("a request rate and its burst must be above zero");
    }
  }
}
