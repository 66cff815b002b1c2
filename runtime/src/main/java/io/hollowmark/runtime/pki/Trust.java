package io.hollowmark.runtime.pki;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * The certificate authorities that one side of a connection accepts. Share one among connections.
 * Safe for any thread.
 */
public final class Trust {
  private final Supplier<List<X509Certificate>> authorities;
  private final @Nullable Identity own;
  private final Supplier<TrustManagerFactory> managers = Suppliers.memoize(this::newManagers);

  /** With no authorities, those of the Java runtime are trusted. */
  public Trust(List<X509Certificate> authorities) {
    List<X509Certificate> copy = List.copyOf(authorities);
    this.authorities = () -> copy;
    own = null;
  }

  /** Trusts an authority of this process. */
  Trust(Identity authority) {
    authorities = () -> List.of(authority.certificate());
    own = authority;
  }

  /** Trusts an authority that signs nothing. */
  public static Trust nobody() {
    return CertificateAuthority.create().trust();
  }

  public List<X509Certificate> authorities() {
    return authorities.get();
  }

  public TrustManagerFactory managers() {
    return managers.get();
  }

  /**
   * Whether a TLS handshake would accept this client. One that our own authority issued costs no
   * signature.
   */
  public boolean accepts(Identity client) {
    if (own != null && client.issuedBy(own)) {
      return true;
    }
    try {
      ((X509TrustManager) managers().getTrustManagers()[0])
          .checkClientTrusted(client.getCertificateChain(""), client.key().getAlgorithm());
      return true;
    } catch (CertificateException untrusted) {
      return false;
    }
  }

  private TrustManagerFactory newManagers() {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (X509Certificate authority : authorities()) {
        store.setCertificateEntry("ca" + store.size(), authority);
      }
      TrustManagerFactory factory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      factory.init(authorities().isEmpty() ? null : store);
      return factory;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException(e);
    }
  }
}
