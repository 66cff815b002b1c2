package io.hollowmark.front;

import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;

/** Who sent a request. */
public record Caller(String user, List<String> groups) {
  public static final String ADMINISTRATORS = "system:masters";
  private static final Pattern SERVICE_ACCOUNT =
      Pattern.compile("system:serviceaccount:([^:]+):[^:]+");

  /**
   * Reads a verified certificate as Kubernetes does: the common name is the user, each organisation
   * a group.
   */
  public static Caller of(X509Certificate certificate) {
    X500Name subject = X500Name.getInstance(certificate.getSubjectX500Principal().getEncoded());
    return new Caller(
        values(subject, BCStyle.CN).stream().reduce("", (earlier, later) -> later),
        values(subject, BCStyle.O));
  }

  /** A service account is in the groups that its name implies; any other user is in none. */
  public static Caller named(String user) {
    Matcher account = SERVICE_ACCOUNT.matcher(user);
    return new Caller(
        user,
        account.matches()
            ? List.of("system:serviceaccounts", "system:serviceaccounts:" + account.group(1))
            : List.of());
  }

  /** With the group that every known caller is in. */
  public List<String> allGroups() {
    return Stream.concat(groups.stream(), Stream.of("system:authenticated")).distinct().toList();
  }

  private static List<String> values(X500Name subject, ASN1ObjectIdentifier type) {
    return Arrays.stream(subject.getRDNs(type))
        .flatMap(part -> Arrays.stream(part.getTypesAndValues()))
        .filter(each -> each.getType().equals(type))
        .map(each -> each.getValue().toString())
        .toList();
  }
}
