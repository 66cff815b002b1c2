package io.hollowmark.kube.pki;

import com.google.common.net.InetAddresses;
import io.hollowmark.kube.failure.CannotRun;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Issues P-256 certificates for servers and clients. Safe for any thread. */
public final class CertificateAuthority {
  private static final SecureRandom SERIALS = new SecureRandom();
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);
  private static final Duration LIFETIME = Duration.ofDays(3650);

  private interface Extensions {
    void addTo(X509v3CertificateBuilder certificate) throws IOException;
  }

  private final Identity own;

  public CertificateAuthority(Identity own) {
    this.own = own;
  }

  public static CertificateAuthority create() {
    KeyPair keys = newKeys();
    X500Name name = subject("hollowmark-ca", List.of());
    X509Certificate certificate =
        sign(
            name,
            keys.getPrivate(),
            name,
            keys.getPublic(),
            out ->
                out.addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                    .addExtension(
                        Extension.keyUsage,
                        true,
                        new KeyUsage(KeyUsage.keyCertSign | KeyUsage.digitalSignature)));
    return new CertificateAuthority(new Identity(List.of(certificate), keys.getPrivate()));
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

  /** The name that Kubernetes reads as this user in these groups. */
  public static X500Name subject(String user, List<String> groups) {
    X500NameBuilder name = new X500NameBuilder();
    groups.forEach(group -> name.addRDN(BCStyle.O, group));
    // As a ready-made string, since a node's name may pass X.520's bound of 64 characters.
    return name.addRDN(BCStyle.CN, new org.bouncycastle.asn1.DERUTF8String(user)).build();
  }

  public Identity identity() {
    return own;
  }

  public Trust trust() {
    return new Trust(List.of(own.certificate()));
  }

  public Identity client(String user, List<String> groups) {
    return client(user, groups, newKeys());
  }

  /** With given keys. Thousands of clients can share a pair, which halves the cost of each. */
  public Identity client(String user, List<String> groups, KeyPair keys) {
    return issue(
        keys,
        subject(user, groups),
        out ->
            out.addExtension(
                Extension.extendedKeyUsage,
                false,
                new ExtendedKeyUsage(KeyPurposeId.id_kp_clientAuth)));
  }

  /** A server certificate for the given names and addresses. */
  public Identity server(Collection<String> hosts) {
    GeneralName[] names =
        hosts.stream()
            .map(
                host ->
                    new GeneralName(
                        InetAddresses.isInetAddress(host)
                            ? GeneralName.iPAddress
                            : GeneralName.dNSName,
                        host))
            .toArray(GeneralName[]::new);
    return issue(
        newKeys(),
        subject("kube-apiserver", List.of()),
        out ->
            out.addExtension(
                    Extension.extendedKeyUsage,
                    false,
                    new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names)));
  }

  private Identity issue(KeyPair keys, X500Name subject, Extensions extensions) {
    X500Name issuer =
        X500Name.getInstance(own.certificate().getSubjectX500Principal().getEncoded());
    return new Identity(
        List.of(sign(issuer, own.key(), subject, keys.getPublic(), extensions)), keys.getPrivate());
  }

  private static X509Certificate sign(
      X500Name issuer, PrivateKey signer, X500Name subject, PublicKey key, Extensions extensions) {
    Instant now = Instant.now();
    X509v3CertificateBuilder certificate =
        new JcaX509v3CertificateBuilder(
            issuer,
            new BigInteger(100, SERIALS),
            Date.from(now.minus(CLOCK_SKEW)),
            Date.from(now.plus(LIFETIME)),
            subject,
            key);
    String algorithm = signer.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA";
    try {
      extensions.addTo(certificate);
      return new JcaX509CertificateConverter()
          .getCertificate(certificate.build(new JcaContentSignerBuilder(algorithm).build(signer)));
    } catch (IOException | OperatorCreationException | CertificateException e) {
      throw new CannotRun("cannot sign a certificate: " + e.getMessage(), e);
    }
  }
}
