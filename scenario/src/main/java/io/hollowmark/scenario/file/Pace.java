package io.hollowmark.scenario.file;

import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.time.Duration;

/** How fast a step writes. A rate of zero sets no limit. */
public record Pace(double objectsPerSecond, double podsPerSecond) {
  static final MapSchema FORM =
      new MapSchema()
          .key("perSecond", MapSchema.Type.NUMBER, "Objects a second; 0 is unpaced")
          .key(
              "podsPerSecond",
              MapSchema.Type.NUMBER,
              "Pods a second that those objects add, replace or remove; 0 is unpaced");

  static Pace read(Value perSecond, Value podsPerSecond) {
    return new Pace(rate(perSecond), rate(podsPerSecond));
  }

  /** The time that so much work takes up. */
  public Duration of(int objects, int pods) {
    return Duration.ofNanos(
        (long)
            (1e9
                * Math.max(
                    objectsPerSecond == 0 ? 0 : objects / objectsPerSecond,
                    podsPerSecond == 0 ? 0 : pods / podsPerSecond)));
  }

  private static double rate(Value value) {
    if (value.present() && value.number() != 0 && value.number() < 0.001) {
      throw value.error("a rate is 0, for unpaced, or at least 0.001");
    }
    return value.present() ? value.number() : 0;
  }
}
