package io.hollowmark.runtime.pki;

import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;

/**
 * Whom a certificate names. Kubernetes reads the common name as a user, and each organization as a
 * group.
 */
public record Subject(String commonName, List<String> organizations) {
  public static Subject of(X509Certificate certificate) {
    List<String> names = values(certificate, "CN");
    return new Subject(
        names.isEmpty() ? "" : names.get(names.size() - 1), values(certificate, "O"));
  }

  private static List<String> values(X509Certificate certificate, String type) {
    List<String> values = new ArrayList<>();
    try {
      for (Rdn part : new LdapName(certificate.getSubjectX500Principal().getName()).getRdns()) {
        Attribute attribute = part.toAttributes().get(type);
        for (int i = 0; attribute != null && i < attribute.size(); i++) {
          values.add(attribute.get(i).toString());
        }
      }
    } catch (NamingException e) {
      throw new IllegalStateException(e);
    }
    return List.copyOf(values);
  }
}
