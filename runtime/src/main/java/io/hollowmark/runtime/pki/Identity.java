package io.hollowmark.runtime.pki;

import com.google.common.base.Suppliers;
import java.net.Socket;
import java.security.KeyPair;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** A certificate chain with its key, which serves as a TLS key manager on either side. */
public final class Identity extends X509ExtendedKeyManager {
  private static final String ALIAS = "key";

  private final Supplier<List<X509Certificate>> chain;
  private final Supplier<PrivateKey> key;
  private final Supplier<Subject> subject;
  private final @Nullable Identity issuer;

  public Identity(List<X509Certificate> chain, PrivateKey key) {
    List<X509Certificate> copy = List.copyOf(chain);
    this.chain = () -> copy;
    this.key = () -> key;
    subject = () -> Subject.of(copy.get(0));
    issuer = null;
  }

  /** One that is signed only if a socket comes to need it. */
  Identity(
      Supplier<X509Certificate> sign,
      Supplier<KeyPair> keys,
      Subject subject,
      @Nullable Identity issuer) {
    chain = Suppliers.memoize(() -> List.of(sign.get()));
    key = () -> keys.get().getPrivate();
    this.subject = () -> subject;
    this.issuer = issuer;
  }

  public Subject subject() {
    return subject.get();
  }

  boolean issuedBy(Identity authority) {
    return issuer == authority;
  }

  public X509Certificate certificate() {
    return chain.get().get(0);
  }

  public PrivateKey key() {
    return key.get();
  }

  @Override
  public X509Certificate[] getCertificateChain(String alias) {
    return chain.get().toArray(X509Certificate[]::new);
  }

  @Override
  public PrivateKey getPrivateKey(String alias) {
    return key.get();
  }

  @Override
  public String[] getClientAliases(String keyType, Principal[] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public String[] getServerAliases(String keyType, Principal[] issuers) {
    return new String[] {ALIAS};
  }

  @Override
  public String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
    return ALIAS;
  }

  @Override
  public String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
    return ALIAS;
  }

  @Override
  public String chooseEngineClientAlias(
      String[] keyTypes, Principal[] issuers, SSLEngine environment) {
    return ALIAS;
  }

  @Override
  public String chooseEngineServerAlias(
      String keyType, Principal[] issuers, SSLEngine environment) {
    return ALIAS;
  }
}
