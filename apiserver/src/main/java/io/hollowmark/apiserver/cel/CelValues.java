package io.hollowmark.apiserver.cel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.collect.ForwardingMap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import io.hollowmark.kube.time.GoDuration;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shows JSON to expressions. Objects and lists are views, so an expression pays only for what it
 * reads.
 */
public final class CelValues {
  private static final Set<String> RESERVED =
      ImmutableSet.of(
          "true",
          "false",
          "null",
          "in",
          "as",
          "break",
          "const",
          "continue",
          "else",
          "for",
          "function",
          "if",
          "import",
          "let",
          "loop",
          "package",
          "namespace",
          "return",
          "var",
          "void",
          "while");

  private CelValues() {}

  public static Object of(@Nullable JsonNode value) {
    return of(value, MissingNode.getInstance());
  }

  /**
   * A structural schema turns some strings into times, durations or bytes, and escapes the names of
   * its properties.
   */
  public static Object of(@Nullable JsonNode value, JsonNode schema) {
    if (value == null || value.isNull() || value.isMissingNode()) {
      return NullValue.NULL_VALUE;
    }
    if (value.isObject()) {
      Map<String, String> keys = new LinkedHashMap<>();
      value
          .fieldNames()
          .forEachRemaining(
              key -> keys.put(schema.path("properties").has(key) ? escaped(key) : key, key));
      return new Properties(
          Maps.transformValues(
              keys,
              key ->
                  of(
                      value.get(key),
                      schema.path("properties").has(key)
                          ? schema.path("properties").get(key)
                          : schema.path("additionalProperties"))));
    }
    if (value.isArray()) {
      return Lists.transform(ImmutableList.copyOf(value), item -> of(item, schema.path("items")));
    }
    if (value.isBoolean()) {
      return value.asBoolean();
    }
    if (value.isTextual()) {
      return formatted(value.asText(), schema.path("format").asText());
    }
    String type = schema.path("type").asText();
    return type.equals("integer") || (value.isIntegralNumber() && !type.equals("number"))
        ? (Object) value.asLong()
        : (Object) value.asDouble();
  }

  /** For {@code oldSelf} under {@code optionalOldSelf}. */
  public static Object optional(@Nullable JsonNode value, JsonNode schema) {
    return Optional.ofNullable(value).map(present -> of(present, schema));
  }

  /** A property whose name is a reserved word also goes by that word between double underscores. */
  private static final class Properties extends ForwardingMap<String, Object> {
    private final Map<String, Object> values;

    Properties(Map<String, Object> values) {
      this.values = values;
    }

    @Override
    protected Map<String, Object> delegate() {
      return values;
    }

    @Override
    public @Nullable Object get(@Nullable Object key) {
      return values.get(unescaped(key));
    }

    @Override
    public boolean containsKey(@Nullable Object key) {
      return values.containsKey(unescaped(key));
    }

    private @Nullable Object unescaped(@Nullable Object key) {
      return key instanceof String name
              && name.startsWith("__")
              && !values.containsKey(name)
              && RESERVED.contains(name.replace("__", ""))
          ? name.replace("__", "")
          : key;
    }
  }

  private static Object formatted(String text, String format) {
    return switch (format) {
      case "date-time" -> OffsetDateTime.parse(text).toInstant();
      case "date" -> LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant();
      case "duration" -> GoDuration.parse(text);
      case "byte" -> CelByteString.of(Base64.getDecoder().decode(text));
      default -> text;
    };
  }

  private static String escaped(String property) {
    return property
        .replace("__", "__underscores__")
        .replace(".", "__dot__")
        .replace("-", "__dash__")
        .replace("/", "__slash__");
  }
}
