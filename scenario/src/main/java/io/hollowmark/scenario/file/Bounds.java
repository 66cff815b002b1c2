package io.hollowmark.scenario.file;

import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.math.BigDecimal;
import java.util.Optional;

/** The values that an assertion accepts, ends included. */
public record Bounds(double least, double most) {
  static final MapSchema FORM =
      new MapSchema()
          .key("equals", MapSchema.Type.NUMBER, "The one value allowed")
          .key("atLeast", MapSchema.Type.NUMBER, "The lowest value allowed")
          .key("atMost", MapSchema.Type.NUMBER, "The highest value allowed");

  static Optional<Bounds> read(Value keys) {
    Optional<Double> exactly = keys.get("equals").optional().map(Value::number);
    Optional<Double> least = keys.get("atLeast").optional().map(Value::number).or(() -> exactly);
    Optional<Double> most = keys.get("atMost").optional().map(Value::number).or(() -> exactly);
    return least.isEmpty() && most.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Bounds(
                least.orElse(Double.NEGATIVE_INFINITY), most.orElse(Double.POSITIVE_INFINITY)));
  }

  /** What is wrong with the value, as in {@code 3, expected at least 5}. */
  public Optional<String> complaint(double value) {
    if (value >= least && value <= most) {
      return Optional.empty();
    }
    return Optional.of(
        plain(value)
            + ", expected "
            + (least == most ? "" : value < least ? "at least " : "at most ")
            + plain(value < least ? least : most));
  }

  private static String plain(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }
}
