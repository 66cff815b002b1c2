package io.hollowmark.runtime.http;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The headers of a request or a response, in order, with names in lower case. Immutable. */
public final class Headers {
  public static final Headers NONE = new Headers(List.of());

  /** Each name is followed by its value. Every request is searched for several. */
  private final String[] pairs;

  public Headers(List<Map.Entry<String, String>> entries) {
    pairs = new String[2 * entries.size()];
    int next = 0;
    for (Map.Entry<String, String> entry : entries) {
      pairs[next++] = entry.getKey();
      pairs[next++] = entry.getValue();
    }
  }

  private Headers(String... pairs) {
    this.pairs = pairs;
  }

  public static Headers of(String name, String value) {
    return new Headers(name, value);
  }

  public boolean isEmpty() {
    return pairs.length == 0;
  }

  public List<Map.Entry<String, String>> entries() {
    List<Map.Entry<String, String>> entries = new ArrayList<>(pairs.length / 2);
    for (int i = 0; i < pairs.length; i += 2) {
      entries.add(Map.entry(pairs[i], pairs[i + 1]));
    }
    return entries;
  }

  /** The first value of this name. */
  public @Nullable String get(String name) {
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i].equals(name)) {
        return pairs[i + 1];
      }
    }
    return null;
  }

  public List<String> all(String name) {
    List<String> values = new ArrayList<>(1);
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i].equals(name)) {
        values.add(pairs[i + 1]);
      }
    }
    return values;
  }

  /** Whether one whose name starts so has a value. */
  public boolean anyStartsWith(String prefix) {
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i].startsWith(prefix) && !pairs[i + 1].isEmpty()) {
        return true;
      }
    }
    return false;
  }

  public Headers with(String name, String value) {
    return with(of(name, value));
  }

  public Headers with(List<Map.Entry<String, String>> more) {
    return with(new Headers(more));
  }

  public Headers with(Headers more) {
    if (isEmpty() || more.isEmpty()) {
      return isEmpty() ? more : this;
    }
    String[] both = Arrays.copyOf(pairs, pairs.length + more.pairs.length);
    System.arraycopy(more.pairs, 0, both, pairs.length, more.pairs.length);
    return new Headers(both);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Headers headers && Arrays.equals(pairs, headers.pairs);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(pairs);
  }

  /** Names only, since a value may be a secret. */
  @Override
  public String toString() {
    return entries().stream().map(Map.Entry::getKey).toList().toString();
  }
}
