package io.hollowmark.node.scripted;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The parts of a request's decoded URI. Those that it lacks are empty. */
public record Target(
    String root,
    String namespace,
    String plural,
    String name,
    String subresource,
    SortedMap<String, String> query) {
  private static final Pattern URI_PARTS =
      Pattern.compile(
          "(/api/v1|/apis/[^/]+/[^/?]+)(?:/namespaces/([^/]+)(?=/))?/([^/?]+)(?:/([^/?]+))?(?:/([^/?]+))?(?:\\?(.*))?");

  static Target of(String uri) {
    Matcher parts = URI_PARTS.matcher(uri);
    if (!parts.matches()) {
      return new Target(uri, "", "", "", "", new TreeMap<>());
    }
    IntFunction<String> part = group -> Strings.nullToEmpty(parts.group(group));
    return new Target(
        part.apply(1),
        part.apply(2),
        part.apply(3),
        part.apply(4),
        part.apply(5),
        new TreeMap<>(
            Splitter.on('&')
                .omitEmptyStrings()
                .withKeyValueSeparator(Splitter.on('=').limit(2))
                .split(part.apply(6))));
  }

  String param(String key) {
    return query.getOrDefault(key, "");
  }
}
