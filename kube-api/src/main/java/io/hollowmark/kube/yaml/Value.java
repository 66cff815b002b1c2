package io.hollowmark.kube.yaml;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.BadField;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One value of a user's file, which knows where it stands. Every accessor that meets the wrong type
 * throws a {@link BadInput} that starts with {@code FILE:LINE}. A key that is absent or null gives
 * a value that is not {@link #present}, and reads as an empty map or list.
 */
public final class Value {
  record Place(String file, int line, String key, boolean concealed) {
    BadInput error(String problem) {
      return new BadInput(file + ":" + line + ": " + problem);
    }
  }

  private final Place place;
  private final @Nullable Map<String, Value> entries;
  private final @Nullable List<Value> items;
  private final JsonNode scalar;
  private final String spelling;

  private Value(
      Place place,
      @Nullable Map<String, Value> entries,
      @Nullable List<Value> items,
      JsonNode scalar,
      String spelling) {
    this.place = place;
    this.entries = entries;
    this.items = items;
    this.scalar = scalar;
    this.spelling = spelling;
  }

  static Value ofMap(Place place, Map<String, Value> entries) {
    return new Value(place, entries, null, NullNode.getInstance(), "");
  }

  static Value ofList(Place place, List<Value> items) {
    return new Value(place, null, items, NullNode.getInstance(), "");
  }

  static Value ofScalar(Place place, JsonNode scalar, String spelling) {
    return new Value(place, null, null, scalar, spelling);
  }

  public boolean present() {
    return isMap() || isList() || !scalar.isNull();
  }

  public boolean isMap() {
    return entries != null;
  }

  public boolean isList() {
    return items != null;
  }

  public boolean isText() {
    return scalar.isTextual();
  }

  public Optional<Value> optional() {
    return present() ? Optional.of(this) : Optional.empty();
  }

  /** {@code FILE:LINE}. */
  public String location() {
    return place.file() + ":" + place.line();
  }

  public BadInput error(String problem) {
    return place.error(problem);
  }

  public Value get(String key) {
    Value value = map().get(key);
    return value != null
        ? value
        : ofScalar(
            new Place(place.file(), place.line(), key, place.concealed()),
            NullNode.getInstance(),
            "");
  }

  /** Refuses any other key, naming the nearest valid one. */
  @CanIgnoreReturnValue
  public Value allowKeys(String... keys) {
    return allowKeys(List.of(keys));
  }

  @CanIgnoreReturnValue
  public Value allowKeys(Collection<String> keys) {
    map()
        .forEach(
            (key, value) -> {
              if (!keys.contains(key)) {
                throw value.error("unknown key \"" + key + "\" " + Suggestions.hint(key, keys));
              }
            });
    return this;
  }

  public Map<String, Value> map() {
    if (entries == null && present()) {
      throw expected("keys with values");
    }
    return entries == null ? Map.of() : Collections.unmodifiableMap(entries);
  }

  public List<Value> list() {
    if (items == null && present()) {
      throw expected("a list");
    }
    return items == null ? List.of() : items;
  }

  /** Any scalar, as it is spelt: {@code 1.10} stays {@code 1.10}. */
  public String text() {
    if (scalar.isNull()) {
      throw expected("text");
    }
    return spelling;
  }

  public String text(String otherwise) {
    return present() ? text() : otherwise;
  }

  public List<String> texts() {
    return list().stream().map(Value::text).toList();
  }

  public Map<String, String> textMap() {
    Map<String, String> texts = new LinkedHashMap<>();
    map().forEach((key, value) -> texts.put(key, value.text()));
    return texts;
  }

  public String oneOf(String... choices) {
    if (!List.of(choices).contains(text())) {
      throw error(
          "unknown "
              + place.key()
              + " \""
              + text()
              + "\" "
              + Suggestions.hint(text(), List.of(choices)));
    }
    return text();
  }

  public int integer(int least, int most) {
    if (!scalar.canConvertToExactIntegral()
        || scalar.doubleValue() < least
        || scalar.doubleValue() > most) {
      throw expected(
          most == Integer.MAX_VALUE
              ? "a whole number, " + least + " or more"
              : "a whole number from " + least + " to " + most);
    }
    return scalar.intValue();
  }

  public double number() {
    if (!scalar.isNumber() || !Double.isFinite(scalar.doubleValue())) {
      throw expected("a number");
    }
    return scalar.doubleValue();
  }

  public boolean bool(boolean otherwise) {
    if (present() && !scalar.isBoolean()) {
      throw expected("true or false");
    }
    return present() ? scalar.booleanValue() : otherwise;
  }

  public Duration duration() {
    return parse(GoDuration::parse);
  }

  /** Passes the text to a parser, and adds this place to its complaint. */
  public <T> T parse(Function<String, T> parser) {
    String text = text();
    try {
      return parser.apply(text);
    } catch (BadInput e) {
      throw error(place.key() + ": " + e.getMessage());
    }
  }

  /** Reads an API object strictly. */
  public <T extends Message> T object(Kind<T> kind) {
    return kind.cast(message(kind.prototype().newBuilderForType()));
  }

  /** Reads part of an API object strictly. */
  public Message message(Message.Builder type) {
    return message(type, FromJson.STRICT);
  }

  /** Reads an API object or part of one, leaving unknown keys to the reader. */
  public Message message(Message.Builder type, FromJson reader) {
    try {
      return reader.read(type, toJson(), FieldPath.ROOT);
    } catch (BadField e) {
      Value at = this;
      for (Object step : e.path().steps()) {
        at = step instanceof Integer index ? at.list().get(index) : at.get((String) step);
      }
      throw at.error(String.valueOf(e.getMessage()));
    }
  }

  public JsonNode toJson() {
    if (entries != null) {
      ObjectNode object = Json.object();
      entries.forEach((key, value) -> object.set(key, value.toJson()));
      return object;
    }
    return items == null ? scalar : Json.array().addAll(items.stream().map(Value::toJson).toList());
  }

  /** A copy in which each string is replaced by what the function makes of it. */
  public Value replaceTexts(UnaryOperator<Value> replace) {
    if (entries != null) {
      Map<String, Value> replaced = new LinkedHashMap<>();
      entries.forEach((key, value) -> replaced.put(key, value.replaceTexts(replace)));
      return ofMap(place, replaced);
    }
    if (items != null) {
      return ofList(place, items.stream().map(item -> item.replaceTexts(replace)).toList());
    }
    return isText() ? replace.apply(this) : this;
  }

  /** A copy whose errors quote no value, for what may hold a token or a password. */
  public Value concealed() {
    return new Value(
        new Place(place.file(), place.line(), place.key(), true),
        entries == null
            ? null
            : new LinkedHashMap<>(Maps.transformValues(entries, Value::concealed)),
        items == null ? null : items.stream().map(Value::concealed).toList(),
        scalar,
        spelling);
  }

  /** Another scalar in this value's place. */
  public Value withScalar(JsonNode other) {
    return ofScalar(place, other, other.asText());
  }

  private BadInput expected(String wanted) {
    if (!present()) {
      return error("\"" + place.key() + "\" is missing: expected " + wanted);
    }
    String found =
        isMap()
            ? "keys with values"
            : isList()
                ? "a list"
                : place.concealed()
                    ? "a single value"
                    : com.google.common.base.Ascii.truncate(scalar.toString(), 40, "…");
    return error(
        (place.key().isEmpty() ? "" : place.key() + ": ")
            + "expected "
            + wanted
            + ", found "
            + found);
  }
}
