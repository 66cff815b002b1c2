package io.hollowmark.kube.select;

import com.google.common.base.CharMatcher;
import com.google.re2j.PatternSyntaxException;
import io.hollowmark.kube.failure.BadInput;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A pattern for names, with {@code *}, {@code ?}, {@code [a-m]} and {@code [!a-m]}. Matching takes
 * linear time.
 */
public final class Glob {
  private static final Pattern PART = Pattern.compile("\\[([!^]?)([^\\[\\]\\\\]+)]|[^\\[\\]]");

  public static final Glob EVERYTHING = new Glob("*");

  private final String pattern;
  private final com.google.re2j.@Nullable Pattern compiled;

  public Glob(String pattern) {
    this(pattern, CharMatcher.anyOf("*?[]").matchesAnyOf(pattern) ? expression(pattern) : null);
  }

  private Glob(String pattern, @Nullable String expression) {
    this.pattern = pattern;
    try {
      compiled =
          expression == null
              ? null
              : com.google.re2j.Pattern.compile(expression, com.google.re2j.Pattern.DOTALL);
    } catch (PatternSyntaxException e) {
      throw new BadInput("\"" + pattern + "\" has a range that runs backwards", e);
    }
  }

  /** For free text such as a message, in which brackets and question marks stand for themselves. */
  public static Glob ofText(String pattern) {
    return new Glob(
        pattern,
        pattern.contains("*") ? com.google.re2j.Pattern.quote(pattern).replace("\\*", ".*") : null);
  }

  public String pattern() {
    return pattern;
  }

  public boolean matches(String text) {
    return compiled == null ? pattern.equals(text) : pattern.equals("*") || compiled.matches(text);
  }

  /** The one name that it matches; empty if it matches several. */
  public String exact() {
    return compiled == null ? pattern : "";
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Glob glob
        && pattern.equals(glob.pattern)
        && Objects.equals(compiled, glob.compiled);
  }

  @Override
  public int hashCode() {
    return pattern.hashCode();
  }

  @Override
  public String toString() {
    return pattern;
  }

  private static String expression(String pattern) {
    StringBuilder expression = new StringBuilder();
    Matcher part = PART.matcher(pattern);
    for (int at = 0; at < pattern.length(); at = part.end()) {
      if (!part.region(at, pattern.length()).lookingAt()) {
        throw new BadInput("\"" + pattern + "\" has a bracket that is empty or has no partner");
      }
      expression.append(
          part.group(2) != null
              ? "[" + (part.group(1).isEmpty() ? "" : "^") + part.group(2) + "]"
              : switch (part.group()) {
                case "*" -> ".*";
                case "?" -> ".";
                default -> com.google.re2j.Pattern.quote(part.group());
              });
    }
    return expression.toString();
  }
}
