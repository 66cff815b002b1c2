package io.hollowmark.scenario.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingInt;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.Lists;
import io.hollowmark.kube.yaml.Value;
import java.util.Base64;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The parameters that feed a Secret's data. Their values appear in no report and no message. */
public final class Secrets {
  public static final String HIDDEN = "[hidden]";

  /** A shorter text turns up in messages by chance, and hiding it there would give it away. */
  private static final int SHORTEST = 4;

  private final Set<String> names = new LinkedHashSet<>();
  private final List<String> spellings;

  /**
   * @param values of the parameters, as they were typed
   */
  Secrets(Value scenario, Map<String, String> values) {
    find(scenario.get("steps"));
    // A derived value can refer only to those before it.
    for (var derived : Lists.reverse(List.copyOf(scenario.get("let").map().entrySet()))) {
      if (names.contains(derived.getKey())) {
        feed(derived.getValue());
      }
    }
    spellings =
        names.stream()
            .map(name -> values.getOrDefault(name, ""))
            .filter(value -> value.length() >= SHORTEST)
            .flatMap(Secrets::spellings)
            .sorted(comparingInt(String::length).reversed().thenComparing(spelling -> spelling))
            .toList();
  }

  /** The parameter's value, as a report may show it. */
  JsonNode shown(String name, JsonNode value) {
    return names.contains(name) ? TextNode.valueOf(HIDDEN) : value;
  }

  /** For text that may quote a value, as a server's refusal does. */
  public String hideIn(String text) {
    return spellings.stream().reduce(text, (rest, spelling) -> rest.replace(spelling, HIDDEN));
  }

  private static Stream<String> spellings(String value) {
    String quoted = TextNode.valueOf(value).toString();
    return Stream.of(
        value,
        quoted.substring(1, quoted.length() - 1),
        Base64.getEncoder().encodeToString(value.getBytes(UTF_8)));
  }

  /** Finds Secrets at any depth, with the patches and assertions that may be about one. */
  private void find(Value value) {
    if (value.isList()) {
      value.list().forEach(this::find);
    } else if (value.isMap()) {
      Value kind = value.get("kind");
      if (!kind.isText() || kind.text().equals("Secret") || kind.text().contains("${")) {
        Value patch = value.get("with");
        for (Value object : patch.isMap() ? List.of(value, patch) : List.of(value)) {
          feed(object.get("data"));
          feed(object.get("stringData"));
        }
        if (patch.isList()) {
          patch.list().stream()
              .filter(step -> step.isMap() && isData(step.get("path").toJson().asText()))
              .forEach(this::feed);
        }
        Stream.of(value.get("each"), value.get("where"))
            .filter(Value::isMap)
            .flatMap(fields -> fields.map().entrySet().stream())
            .filter(field -> isData(field.getKey()))
            .forEach(field -> feed(field.getValue()));
      }
      if (!kind.isText() || !value.get("with").present()) {
        value.map().values().forEach(this::find);
      }
    }
  }

  /** Whether a field path, with dots or as a JSON Pointer, leads into a Secret's data. */
  public static boolean isData(String path) {
    return path.matches("/?(data|stringData)([./].*)?");
  }

  private void feed(Value data) {
    data.replaceTexts(
        text -> {
          names.addAll(Params.namesIn(text.text()));
          return text;
        });
  }
}
