package io.hollowmark.node.identity;

import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.runtime.pki.CertificateAuthority;

/** How a node proves who it is. */
public sealed interface NodeIdentity {
  /** The kinds that need nothing but the kubeconfig. */
  enum Plain implements NodeIdentity {
    /** By certificate on a control plane that Hollowmark started, and else by impersonation. */
    USUAL,
    IMPERSONATE,
    /** As the kubeconfig's user. */
    SHARED
  }

  /** By a certificate that this authority signs. */
  record Signed(CertificateAuthority authority) implements NodeIdentity {}

  /** By a certificate that this user requests. */
  record Bootstrapped(ClusterAccess requester) implements NodeIdentity {}
}
