package io.hollowmark.runtime.pki;

import com.google.common.net.InetAddresses;
import io.hollowmark.runtime.loop.CannotRun;
import java.io.IOException;
import java.math.BigInteger;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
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

/** Builds and signs X.509 certificates. */
public final class Certificates {
  private static final SecureRandom SERIALS = new SecureRandom();
  private static final Duration CLOCK_SKEW = Duration.ofHours(1);
  private static final Duration LIFETIME = Duration.ofDays(3650);

  private interface Extensions {
    void addTo(X509v3CertificateBuilder certificate) throws IOException;
  }

  private Certificates() {}

  public static X500Name name(Subject subject) {
    X500NameBuilder name = new X500NameBuilder();
    subject.organizations().forEach(group -> name.addRDN(BCStyle.O, group));
    // As a ready-made string, since a node's name may pass X.520's bound of 64 characters.
    return name.addRDN(BCStyle.CN, new org.bouncycastle.asn1.DERUTF8String(subject.commonName()))
        .build();
  }

  static X509Certificate authority(Subject subject, KeyPair keys) {
    return sign(
        name(subject),
        keys.getPrivate(),
        name(subject),
        keys.getPublic(),
        out ->
            out.addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                .addExtension(
                    Extension.keyUsage,
                    true,
                    new KeyUsage(KeyUsage.keyCertSign | KeyUsage.digitalSignature)));
  }

  static X509Certificate client(Identity issuer, Subject subject, PublicKey key) {
    return issue(
        issuer,
        subject,
        key,
        out ->
            out.addExtension(
                Extension.extendedKeyUsage,
                false,
                new ExtendedKeyUsage(KeyPurposeId.id_kp_clientAuth)));
  }

  static X509Certificate server(
      Identity issuer, Subject subject, PublicKey key, Collection<String> hosts) {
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
        issuer,
        subject,
        key,
        out ->
            out.addExtension(
                    Extension.extendedKeyUsage,
                    false,
                    new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names)));
  }

  private static X509Certificate issue(
      Identity issuer, Subject subject, PublicKey key, Extensions extensions) {
    X500Name issuerName =
        X500Name.getInstance(issuer.certificate().getSubjectX500Principal().getEncoded());
    return sign(issuerName, issuer.key(), name(subject), key, extensions);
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
