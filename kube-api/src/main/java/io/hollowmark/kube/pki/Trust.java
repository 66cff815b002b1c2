package io.hollowmark.kube.pki;

import io.vertx.core.net.TrustOptions;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.stream.Collectors;
import javax.net.ssl.TrustManagerFactory;

/**
 * The certificate authorities that one side of a connection accepts. Share one among connections.
 */
public final class Trust {
  private final List<X509Certificate> authorities;
  private final TrustOptions options;

  /** With no authorities, those of the Java runtime are trusted. */
  public Trust(List<X509Certificate> authorities) {
    this.authorities = List.copyOf(authorities);
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (X509Certificate authority : authorities) {
        store.setCertificateEntry("ca" + store.size(), authority);
      }
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(authorities.isEmpty() ? null : store);
      options = TrustOptions.wrap(factory);
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException(e);
    }
  }

  public TrustOptions options() {
    return options;
  }

  public String pem() {
    return authorities.stream().map(Pem::of).collect(Collectors.joining());
  }
}
