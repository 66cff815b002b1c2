package io.hollowmark.runtime.pki;

import com.google.common.base.Suppliers;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;

/**
 * Issues P-256 certificates for servers and clients. Keys are made and certificates signed at their
 * first use, which a direct call is not. Safe for any thread.
 */
public final class CertificateAuthority {
  private final Identity own;
  private final Trust trust;
  private final Supplier<byte[]> secret;

  public CertificateAuthority(Identity own) {
    this(own, () -> own.key().getEncoded());
  }

  private CertificateAuthority(Identity own, Supplier<byte[]> secret) {
    this.own = own;
    this.secret = secret;
    trust = new Trust(own);
  }

  public static CertificateAuthority create() {
    Supplier<KeyPair> keys = Suppliers.memoize(CertificateAuthority::newKeys);
    Subject name = new Subject("hollowmark-ca", List.of());
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    return new CertificateAuthority(
        new Identity(() -> Certificates.authority(name, keys.get()), keys, name, null),
        secret::clone);
  }

  public static KeyPair newKeys() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  public Identity identity() {
    return own;
  }

  public Trust trust() {
    return trust;
  }

  /**
   * What the holders of this authority sign their tokens with. It lasts as long as the authority.
   */
  public byte[] secret() {
    return secret.get();
  }

  public Identity client(String user, List<String> groups) {
    return client(user, groups, Suppliers.memoize(CertificateAuthority::newKeys));
  }

  /** With given keys. Thousands of clients can share a pair, which halves the cost of each. */
  public Identity client(String user, List<String> groups, Supplier<KeyPair> keys) {
    Subject name = new Subject(user, groups);
    return new Identity(
        () -> Certificates.client(own, name, keys.get().getPublic()), keys, name, own);
  }

  /** A server certificate for the given names and addresses. */
  public Identity server(Collection<String> hosts) {
    Supplier<KeyPair> keys = Suppliers.memoize(CertificateAuthority::newKeys);
    Subject name = new Subject("kube-apiserver", List.of());
    return new Identity(
        () -> Certificates.server(own, name, keys.get().getPublic(), hosts), keys, name, own);
  }
}
