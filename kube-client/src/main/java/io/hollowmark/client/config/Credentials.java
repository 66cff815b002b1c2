package io.hollowmark.client.config;

import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Identity;
import org.jspecify.annotations.Nullable;

/** What proves who a client is. */
public record Credentials(@Nullable String token, @Nullable Identity identity)
    implements CredentialSource {
  static final String UNFIT = "holds a line break or another character that no header can carry";

  /** Checked where a token is read, because the HTTP client's complaint would quote it. */
  static boolean fitsHeader(String token) {
    return token.chars().allMatch(character -> character >= ' ' && character <= '~');
  }

  public static Credentials of(Identity identity) {
    return new Credentials(null, identity);
  }

  public static Credentials ofToken(String token) {
    return new Credentials(token, null);
  }

  @Override
  public Future<Credentials> current(Loop loop) {
    return Future.succeededFuture(this);
  }

  @Override
  public Credentials latest() {
    return this;
  }

  @Override
  public String toString() {
    return "Credentials[hidden]";
  }
}
