package io.hollowmark.kube.object;

import io.hollowmark.k8s.intstr.IntOrString;
import io.hollowmark.kube.failure.BadInput;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Resolves fields such as {@code maxUnavailable}, which hold a count or a percentage. */
public final class IntOrPercent {
  private static final Pattern PERCENT = Pattern.compile("(\\d{1,9})%");

  private IntOrPercent() {}

  public static IntOrString of(int count) {
    return IntOrString.newBuilder().setIntVal(count).build();
  }

  public static IntOrString of(String text) {
    return IntOrString.newBuilder().setType(1).setStrVal(text).build();
  }

  public static int resolve(IntOrString value, int total, RoundingMode rounding) {
    if (value.getType() == 0) {
      return value.getIntVal();
    }
    Matcher percent = PERCENT.matcher(value.getStrVal());
    if (!percent.matches()) {
      throw new BadInput("\"" + value.getStrVal() + "\" is neither a number nor a percentage");
    }
    return (int)
        Math.min(
            Integer.MAX_VALUE,
            com.google.common.math.LongMath.divide(
                Long.parseLong(percent.group(1)) * total, 100, rounding));
  }
}
