package io.hollowmark.conformance.apiserver;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.CharMatcher;
import io.hollowmark.conformance.apiserver.JsonClient.Answer;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * What two servers' answers must have in common, as values by their place. It leaves out what each
 * draws at random or reads from its clock, the wording of errors, and who owns a field by an
 * update.
 */
final class Essence {
  private static final Set<String> OWN =
      Set.of(
          "resourceVersion",
          "creationTimestamp",
          "deletionTimestamp",
          "lastTransitionTime",
          "time");

  private Essence() {}

  static Map<String, String> of(Answer answer) {
    Map<String, String> values = new TreeMap<>(Map.of("code", Integer.toString(answer.code())));
    JsonNode body = answer.body();
    if (!answer.ok()) {
      values.put("reason", body.path("reason").asText());
      values.put(
          "fields",
          body.at("/details/causes")
              .valueStream()
              .map(cause -> CharMatcher.is('.').trimLeadingFrom(cause.path("field").asText()))
              .distinct()
              .sorted()
              .toList()
              .toString());
    } else if (body.path("kind").asText().equals("Table")) {
      for (int i = 0; i < body.get("columnDefinitions").size(); i++) {
        JsonNode column = body.get("columnDefinitions").get(i);
        values.put(
            "column " + i,
            column.get("name")
                + " "
                + column.get("priority")
                + " "
                + (column.get("name").asText().equals("Age")
                    ? ""
                    : steady(body.at("/rows/0/cells").get(i).toString())));
      }
    } else {
      flatten("", body, values);
    }
    return values;
  }

  private static void flatten(String place, JsonNode value, Map<String, String> into) {
    if (place.equals("/metadata/managedFields")) {
      value
          .valueStream()
          .filter(entry -> entry.path("operation").asText().equals("Apply"))
          .forEach(entry -> flatten(place + "/" + entry.get("manager").asText(), entry, into));
    } else if (value.isEmpty()) {
      into.put(place, steady(value.toString()));
    } else if (value.isArray()) {
      IntStream.range(0, value.size()).forEach(i -> flatten(place + "/" + i, value.get(i), into));
    } else {
      value.forEachEntry(
          (key, part) ->
              flatten(
                  place + "/" + key,
                  OWN.contains(key) && !part.isNull() ? TextNode.valueOf("set") : part,
                  into));
    }
  }

  private static String steady(String text) {
    return text.replaceAll("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}", "UID")
        .replaceAll("kube-api-access-\\w{5}", "TOKEN")
        .replaceAll("10\\.96\\.\\d+\\.\\d+", "IP")
        .replaceAll("\\b3[0-2]\\d{3}\\b", "PORT");
  }
}
