package io.hollowmark.node;

import com.google.common.base.Strings;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.kube.time.GoDuration;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks what users write about nodes, so that a mistake is refused before the API server sees it.
 */
public final class NodeSyntax {
  private static final String WORD = "[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?";
  private static final Pattern KEY =
      Pattern.compile("([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?" + WORD);
  private static final Pattern VALUE = Pattern.compile("(" + WORD + ")?");
  private static final Pattern TAINT = Pattern.compile("([^=:]*)(?:=([^=:]*))?:(.*)");
  private static final List<String> EFFECTS =
      List.of(Taints.NO_SCHEDULE, "PreferNoSchedule", Taints.NO_EXECUTE);

  /**
   * A name is also a label's value, of at most 63 characters, and the prefix leaves room for the
   * number.
   */
  private static final Pattern PREFIX =
      Pattern.compile("(?=.{1,56}$)([a-z0-9]([-a-z0-9]*[a-z0-9])?\\.)*[a-z0-9][-a-z0-9]*");

  private NodeSyntax() {}

  @CanIgnoreReturnValue
  public static String prefix(String text) {
    if (!PREFIX.matcher(text).matches()) {
      throw new BadInput(
          "\""
              + text
              + "\" cannot start a node's name: use at most 56 lower-case letters, digits, dashes and dots");
    }
    return text;
  }

  /** Returns the value. */
  @CanIgnoreReturnValue
  public static String label(String key, String value) {
    if (!KEY.matcher(key).matches() || !VALUE.matcher(value).matches()) {
      throw new BadInput(
          "\""
              + key
              + "="
              + value
              + "\" is not valid: a name and a value have at most 63 letters, digits, dashes, dots and underscores");
    }
    if (key.equals(HollowLabels.NODE) && !value.equals("true")) {
      throw new BadInput(HollowLabels.NODE + " marks hollow nodes, and is always true");
    }
    return value;
  }

  /** Reads {@code key=value:Effect} or {@code key:Effect}. */
  public static Taint taint(String text) {
    Matcher parts = TAINT.matcher(text.strip());
    if (!parts.matches()) {
      throw new BadInput("\"" + text + "\" is not a taint: write key=value:Effect");
    }
    if (!EFFECTS.contains(parts.group(3))) {
      throw new BadInput(
          "unknown taint effect \""
              + parts.group(3)
              + "\" "
              + Suggestions.hint(parts.group(3), EFFECTS));
    }
    return Taint.newBuilder()
        .setKey(parts.group(1))
        .setValue(label(parts.group(1), Strings.nullToEmpty(parts.group(2))))
        .setEffect(parts.group(3))
        .build();
  }

  public static Quantity amount(String resource, String text) {
    Quantity amount = Quantities.parse(text);
    if (!KEY.matcher(resource).matches()) {
      throw new BadInput("\"" + resource + "\" is not a resource's name");
    }
    if (Quantities.amount(amount).signum() < 0) {
      throw new BadInput("a node cannot have " + text + " of " + resource);
    }
    if ((resource.equals(Amounts.PODS) || resource.contains("/"))
        && Quantities.amount(amount).stripTrailingZeros().scale() > 0) {
      throw new BadInput(resource + " must be a whole number, not " + text);
    }
    return amount;
  }

  public static Duration reportFrequency(String text) {
    Duration frequency = GoDuration.parse(text);
    if (frequency.toSeconds() < 1) {
      throw new BadInput("a node reports its status at most once a second, not every " + text);
    }
    return frequency;
  }
}
