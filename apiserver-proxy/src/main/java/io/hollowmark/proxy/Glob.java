package io.hollowmark.proxy;

import com.google.common.base.CharMatcher;
import io.hollowmark.kube.failure.BadInput;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A pattern for names, with {@code *}, {@code ?}, {@code [a-m]} and {@code [!a-m]}. The empty name
 * matches only itself.
 */
final class Glob {
  private static final Pattern PART = Pattern.compile("\\[([!^]?)([^\\[\\]\\\\]+)]|[^\\[\\]]");

  private final String text;
  private final com.google.re2j.@Nullable Pattern pattern;

  Glob(String text) {
    this.text = text;
    pattern = CharMatcher.anyOf("*?[]").matchesAnyOf(text) ? compile(text) : null;
  }

  boolean matches(String name) {
    return pattern == null ? text.equals(name) : !name.isEmpty() && pattern.matches(name);
  }

  private static com.google.re2j.Pattern compile(String text) {
    StringBuilder expression = new StringBuilder();
    Matcher part = PART.matcher(text);
    for (int at = 0; at < text.length(); at = part.end()) {
      if (!part.region(at, text.length()).lookingAt()) {
        throw new BadInput("\"" + text + "\" has a bracket that is empty or has no partner");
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
    try {
      return com.google.re2j.Pattern.compile(expression.toString());
    } catch (com.google.re2j.PatternSyntaxException e) {
      throw new BadInput("\"" + text + "\" has a range that runs backwards", e);
    }
  }
}
