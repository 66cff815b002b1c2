package io.hollowmark.client;

import static java.util.Objects.requireNonNullElse;

import io.hollowmark.kube.failure.BadInput;
import org.jspecify.annotations.Nullable;

/** The parts of a {@link RateLimit} that a flag or a file has stated. Null leaves a part open. */
public record RateOverride(@Nullable Double qps, @Nullable Integer burst) {
  public static final RateOverride NONE = new RateOverride(null, null);

  public RateOverride {
    if ((qps != null && !(qps > 0 && Double.isFinite(qps))) || (burst != null && burst < 1)) {
      throw new BadInput("a request rate and its burst must be above zero");
    }
  }

  public RateLimit over(RateLimit otherwise) {
    return new RateLimit(
        requireNonNullElse(qps, otherwise.qps()), requireNonNullElse(burst, otherwise.burst()));
  }
}
