package io.hollowmark.kube.select;

import io.hollowmark.kube.failure.BadInput;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One condition on one label or field. */
public record Requirement(String key, Operator operator, List<String> values) {
  /** The comparisons that selectors and node affinity offer. */
  public enum Operator {
    IN,
    NOT_IN,
    EXISTS,
    DOES_NOT_EXIST,
    GREATER,
    LESS;

    /** From its name in an object. */
    public static Operator named(String name) {
      return switch (name) {
        case "In" -> IN;
        case "NotIn" -> NOT_IN;
        case "Exists" -> EXISTS;
        case "DoesNotExist" -> DOES_NOT_EXIST;
        case "Gt" -> GREATER;
        case "Lt" -> LESS;
        default -> throw new BadInput("\"" + name + "\" is not a valid selector operator");
      };
    }
  }

  /** Tests a value, which is null when the label is absent. */
  public boolean accepts(@Nullable String value) {
    return switch (operator) {
      case IN -> value != null && values.contains(value);
      case NOT_IN -> value == null || !values.contains(value);
      case EXISTS -> value != null;
      case DOES_NOT_EXIST -> value == null;
      case GREATER -> compare(value) > 0;
      case LESS -> compare(value) < 0;
    };
  }

  /** Zero unless both sides are numbers. */
  private int compare(@Nullable String value) {
    Long actual = value == null ? null : com.google.common.primitives.Longs.tryParse(value);
    Long bound =
        values.size() == 1 ? com.google.common.primitives.Longs.tryParse(values.get(0)) : null;
    return actual == null || bound == null ? 0 : actual.compareTo(bound);
  }

  @Override
  public String toString() {
    String joined = String.join(",", new TreeSet<>(values));
    return switch (operator) {
      case IN -> values.size() == 1 ? key + "=" + joined : key + " in (" + joined + ")";
      case NOT_IN -> values.size() == 1 ? key + "!=" + joined : key + " notin (" + joined + ")";
      case EXISTS -> key;
      case DOES_NOT_EXIST -> "!" + key;
      case GREATER -> key + ">" + joined;
      case LESS -> key + "<" + joined;
    };
  }
}
