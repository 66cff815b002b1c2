package io.hollowmark.runtime.http;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import io.hollowmark.runtime.pki.Subject;
import org.jspecify.annotations.Nullable;

/**
 * One request.
 *
 * @param uri the path and the query, both still encoded
 * @param peer on a server, whom the caller's verified certificate names
 */
public record Request(
    String method, String uri, Headers headers, Body body, @Nullable Subject peer) {
  public String path() {
    int query = uri.indexOf('?');
    return query < 0 ? uri : uri.substring(0, query);
  }

  /** Empty if there is none. */
  public String query() {
    int query = uri.indexOf('?');
    return query < 0 ? "" : uri.substring(query + 1);
  }

  public boolean wantsWebSocket() {
    return method.equals("GET")
        && Ascii.equalsIgnoreCase("websocket", Strings.nullToEmpty(header("upgrade")));
  }

  /**
   * The query, decoded.
   *
   * @throws IllegalArgumentException if it cannot be
   */
  public Parameters parameters() {
    return Parameters.parse(query());
  }

  public @Nullable String header(String lowerCaseName) {
    return headers.get(lowerCaseName);
  }
}
