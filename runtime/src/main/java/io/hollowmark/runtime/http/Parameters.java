package io.hollowmark.runtime.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The query of a request, decoded. A name may come more than once. Immutable. */
public final class Parameters {
  private static final Parameters NONE = new Parameters(new String[0], new String[0]);

  private final String[] names;
  private final String[] values;

  private Parameters(String[] names, String[] values) {
    this.names = names;
    this.values = values;
  }

  /**
   * Decodes what follows a URL's question mark.
   *
   * @throws IllegalArgumentException if it cannot be decoded
   */
  public static Parameters parse(String query) {
    if (query.isEmpty()) {
      return NONE;
    }
    String[] names = query.split("&", -1);
    String[] values = new String[names.length];
    int count = 0;
    for (String pair : names) {
      int equals = pair.indexOf('=');
      if (!pair.isEmpty()) {
        values[count] = equals < 0 ? "" : decoded(pair.substring(equals + 1));
        names[count++] = decoded(equals < 0 ? pair : pair.substring(0, equals));
      }
    }
    return new Parameters(Arrays.copyOf(names, count), Arrays.copyOf(values, count));
  }

  private static String decoded(String text) {
    return text.indexOf('%') < 0 && text.indexOf('+') < 0 ? text : URLDecoder.decode(text, UTF_8);
  }

  public boolean isEmpty() {
    return names.length == 0;
  }

  public List<String> names() {
    return List.of(names);
  }

  public boolean has(String name) {
    return first(name) != null;
  }

  public @Nullable String first(String name) {
    for (int i = 0; i < names.length; i++) {
      if (names[i].equals(name)) {
        return values[i];
      }
    }
    return null;
  }

  /** As Kubernetes reads a boolean: any value but 0 and false is true, even an empty one. */
  public boolean flag(String name) {
    String value = first(name);
    return value != null && !value.equals("0") && !Ascii.equalsIgnoreCase(value, "false");
  }

  public List<String> all(String name) {
    List<String> all = new ArrayList<>(0);
    for (int i = 0; i < names.length; i++) {
      if (names[i].equals(name)) {
        all.add(values[i]);
      }
    }
    return all;
  }
}
