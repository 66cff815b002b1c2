package io.hollowmark.runtime.http;

import com.google.common.net.HostAndPort;
import io.hollowmark.runtime.pki.Identity;
import io.hollowmark.runtime.pki.Trust;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * What a connection needs to know.
 *
 * @param server its scheme, host and port count
 * @param trust null if the server's certificate is not to be checked
 * @param serverName the name that the server's certificate must have
 * @param identity the client's certificate
 */
public record Endpoint(
    URI server, @Nullable Trust trust, String serverName, @Nullable Identity identity) {
  public boolean secure() {
    return server.getScheme().equals("https");
  }

  public String host() {
    return HostAndPort.fromHost(server.getHost()).getHost();
  }

  public int port() {
    return server.getPort() >= 0 ? server.getPort() : secure() ? 443 : 80;
  }
}
