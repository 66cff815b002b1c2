package io.hollowmark.apiserver.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.ToJson;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A definition's {@code additionalPrinterColumns}. Paths may use keys, indexes, {@code [*]} and
 * equality filters.
 */
final class CustomColumns {
  private static final Pattern STEP =
      Pattern.compile(
          "\\.(?<key>(?:\\\\.|[^.\\[\\\\])++)|\\[(?:(?<index>\\d{1,9})|\\*|['\"](?<quoted>[^'\"]*+)['\"]|\\?\\(@(?<tested>[\\w.]++)\\s*+==\\s*+['\"]?(?<wanted>[^'\")]*+)['\"]?\\))]");

  private CustomColumns() {}

  static <T extends Message> List<Columns.Column> of(Kind<T> kind, JsonNode version) {
    Columns<T> columns = new Columns<>(kind).name();
    JsonNode own = version.path("additionalPrinterColumns");
    for (JsonNode column : own) {
      String type = column.path("type").asText();
      columns
          .priority(column.path("priority").asInt())
          .add(
              column.path("name").asText(),
              type,
              (object, now) ->
                  cell(type, first(ToJson.message(object), column.path("jsonPath").asText()), now));
    }
    return (own.isEmpty() ? columns.age() : columns).list();
  }

  /** A missing node if the path finds nothing, or cannot be read. */
  static JsonNode first(JsonNode object, String path) {
    List<JsonNode> found = List.of(object);
    Matcher step = STEP.matcher(path);
    for (int at = 0; at < path.length(); at = step.end()) {
      if (!step.region(at, path.length()).lookingAt()) {
        return MissingNode.getInstance();
      }
      found =
          found.stream()
              .flatMap(each -> follow(each, step))
              .filter(each -> !each.isMissingNode())
              .toList();
    }
    return found.isEmpty() ? MissingNode.getInstance() : found.get(0);
  }

  private static Stream<JsonNode> follow(JsonNode value, Matcher step) {
    String key =
        step.group("key") != null ? step.group("key").replace("\\", "") : step.group("quoted");
    if (key != null) {
      return Stream.of(value.path(key));
    }
    if (step.group("index") != null) {
      return Stream.of(value.path(Integer.parseInt(step.group("index"))));
    }
    return value
        .valueStream()
        .filter(
            element ->
                step.group("tested") == null
                    || first(element, step.group("tested")).asText().equals(step.group("wanted")));
  }

  private static @Nullable Object cell(String type, JsonNode value, Instant now) {
    if (value.isMissingNode() || value.isNull()) {
      return null;
    }
    try {
      return switch (type) {
        case "date" ->
            Columns.rounded(
                Duration.between(OffsetDateTime.parse(value.asText()).toInstant(), now));
        case "string" -> value.isContainerNode() ? value.toString() : value.asText();
        default -> (type.equals("boolean") ? value.isBoolean() : value.isNumber()) ? value : null;
      };
    } catch (DateTimeException e) {
      return "<invalid>";
    }
  }
}
