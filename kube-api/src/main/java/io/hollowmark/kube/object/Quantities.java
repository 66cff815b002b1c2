package io.hollowmark.kube.object;

import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.failure.BadInput;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and prints resource quantities such as {@code 100m}, {@code 1.5Gi} and {@code 2e3}. */
public final class Quantities {
  private static final Pattern FORM =
      Pattern.compile(
          "([+-]?(?:\\d{1,40}(?:\\.\\d{0,40})?|\\.\\d{1,40}))(?:[eE]([+-]?\\d{1,2})|([KMGTPE]i)|([numkMGTPE]?))");
  private static final List<String> DECIMAL =
      List.of("n", "u", "m", "", "k", "M", "G", "T", "P", "E");
  private static final List<String> BINARY = List.of("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei");
  private static final BigDecimal LARGEST = BigDecimal.valueOf(Long.MAX_VALUE);
  private static final int REMEMBERED = 4096;

  /** A cluster repeats a few spellings millions of times. */
  private static final Map<String, Parsed> PARSED = new ConcurrentHashMap<>();

  private record Parsed(BigDecimal amount, long units, long millis, Quantity canonical) {}

  public static final Quantity ZERO = quantity("0");

  private Quantities() {}

  /** Returns the quantity in the spelling that the API server would store. */
  public static Quantity parse(String text) {
    return lookUp(text).canonical();
  }

  public static BigDecimal amount(Quantity quantity) {
    return lookUp(quantity).amount();
  }

  /** Whole units, rounded up. */
  public static long units(Quantity quantity) {
    return lookUp(quantity).units();
  }

  /** Thousandths, rounded up. */
  public static long millis(Quantity quantity) {
    return lookUp(quantity).millis();
  }

  public static int compare(Quantity one, Quantity other) {
    return amount(one).compareTo(amount(other));
  }

  /** In the units of the first, unless that is zero. */
  public static Quantity plus(Quantity one, Quantity other) {
    return like(amount(one).signum() == 0 ? other : one, amount(one).add(amount(other)));
  }

  public static Quantity minus(Quantity one, Quantity other) {
    return like(one, amount(one).subtract(amount(other)));
  }

  public static Quantity times(Quantity quantity, int factor) {
    return like(quantity, amount(quantity).multiply(BigDecimal.valueOf(factor)));
  }

  private static Quantity like(Quantity model, BigDecimal amount) {
    return quantity(
        model.getString().endsWith("i")
            ? binary(amount)
            : decimal(amount, model.getString().contains("e")));
  }

  public static Quantity ofMillis(long millis) {
    return quantity(decimal(BigDecimal.valueOf(millis, 3), false));
  }

  public static Quantity ofBytes(long bytes) {
    return quantity(binary(BigDecimal.valueOf(bytes)));
  }

  private static Parsed lookUp(Quantity quantity) {
    return lookUp(quantity.getString().isEmpty() ? "0" : quantity.getString());
  }

  private static Parsed lookUp(String text) {
    Parsed parsed = PARSED.get(text);
    if (parsed == null) {
      parsed = read(text);
      if (PARSED.size() >= REMEMBERED) {
        PARSED.clear();
      }
      PARSED.put(text, parsed);
    }
    return parsed;
  }

  private static Parsed read(String text) {
    Matcher form = FORM.matcher(text);
    if (!form.matches()) {
      throw new BadInput(
          "\""
              + text
              + "\" is not a quantity: write a number with an optional suffix, such as 500m, 2 or 4Gi");
    }
    BigDecimal amount = new BigDecimal(form.group(1));
    boolean exponent = form.group(2) != null;
    boolean binary = form.group(3) != null;
    amount =
        binary
            ? amount
                .multiply(BigDecimal.valueOf(1L << (10 * BINARY.indexOf(form.group(3)))))
                .min(LARGEST)
                .max(LARGEST.negate())
            : amount.scaleByPowerOfTen(
                exponent
                    ? Integer.parseInt(form.group(2))
                    : 3 * DECIMAL.indexOf(form.group(4)) - 9);
    amount = amount.setScale(9, RoundingMode.UP);
    return new Parsed(
        amount,
        rounded(amount),
        rounded(amount.movePointRight(3)),
        quantity(binary ? binary(amount) : decimal(amount, exponent)));
  }

  private static long rounded(BigDecimal amount) {
    return amount.setScale(0, RoundingMode.UP).min(LARGEST).max(LARGEST.negate()).longValue();
  }

  private static String binary(BigDecimal amount) {
    if (amount.abs().compareTo(BigDecimal.valueOf(1024)) < 0
        || amount.stripTrailingZeros().scale() > 0) {
      return decimal(amount, false);
    }
    long whole = amount.longValue();
    int power = Long.numberOfTrailingZeros(whole) / 10;
    return (whole >> (10 * power)) + BINARY.get(power);
  }

  private static String decimal(BigDecimal amount, boolean asExponent) {
    if (amount.signum() == 0) {
      return "0";
    }
    int exponent = Math.floorDiv(-amount.stripTrailingZeros().scale(), 3) * 3;
    if (asExponent) {
      return amount.scaleByPowerOfTen(-exponent).toBigInteger()
          + (exponent == 0 ? "" : "e" + exponent);
    }
    exponent = Math.min(exponent, 18);
    return amount.scaleByPowerOfTen(-exponent).toBigInteger() + DECIMAL.get(exponent / 3 + 3);
  }

  private static Quantity quantity(String text) {
    return Quantity.newBuilder().setString(text).build();
  }
}
