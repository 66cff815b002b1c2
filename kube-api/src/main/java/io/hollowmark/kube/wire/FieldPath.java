package io.hollowmark.kube.wire;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place inside an object, such as {@code spec.containers[0].name}. It is spelt out only on
 * demand.
 */
public record FieldPath(@Nullable FieldPath parent, Object step) {
  public static final FieldPath ROOT = new FieldPath(null, "");

  public FieldPath key(String name) {
    return new FieldPath(this, name);
  }

  public FieldPath index(int index) {
    return new FieldPath(this, index);
  }

  /** From the root: a String for each key, an Integer for each index. */
  public List<Object> steps() {
    List<Object> steps = new ArrayList<>();
    for (FieldPath at = this; at.parent != null; at = at.parent) {
      steps.add(0, at.step);
    }
    return steps;
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (Object each : steps()) {
      text.append(each instanceof Integer ? "[" + each + "]" : (text.isEmpty() ? "" : ".") + each);
    }
    return text.toString();
  }
}
