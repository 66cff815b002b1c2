package io.hollowmark.node.identity;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.base.Suppliers;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Identity;
import java.security.KeyPair;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Makes the credentials of each node. Safe for any thread. */
public final class NodeCredentials {
  static final List<String> GROUPS = List.of("system:nodes");

  private final NodeIdentity identity;
  private final Environment environment;
  private final boolean dialled;
  private final String userAgent;

  /** Certificates differ, but keys are only overhead here: all nodes share a pair. */
  private final Supplier<KeyPair> keys = Suppliers.memoize(CertificateAuthority::newKeys);

  /**
   * @param own the authority of a control plane that Hollowmark started
   * @param dialled whether the nodes reach their server over sockets
   */
  public NodeCredentials(
      NodeIdentity chosen,
      @Nullable CertificateAuthority own,
      Environment environment,
      boolean dialled,
      String userAgent) {
    this.dialled = dialled;
    this.identity =
        chosen == NodeIdentity.Plain.USUAL && own != null ? new NodeIdentity.Signed(own) : chosen;
    this.environment = environment;
    this.userAgent = userAgent;
  }

  /** Gives what turns the kubeconfig's access to a server into the node's. Call it on the loop. */
  public Future<UnaryOperator<ClusterAccess>> of(String node, Loop loop, RandomGenerator random) {
    String user = "system:node:" + node;
    if (identity instanceof NodeIdentity.Signed signed) {
      Identity certificate = signed.authority().client(user, GROUPS, keys);
      // Signing takes too long for a loop, and a direct call needs no signature.
      return (dialled ? loop.offload(certificate::certificate) : succeededFuture())
          .map(ready -> presenting(certificate));
    }
    if (identity instanceof NodeIdentity.Bootstrapped bootstrapped) {
      return loop.offload(() -> SigningRequest.of(user, keys.get()))
          .compose(
              request -> {
                ApiClient client =
                    ApiClient.connect(environment, bootstrapped.requester(), loop, userAgent);
                return SigningRequest.submit(request, client, random)
                    .onComplete(done -> client.transport().close());
              })
          .map(certificates -> presenting(new Identity(certificates, keys.get().getPrivate())));
    }
    return succeededFuture(
        identity == NodeIdentity.Plain.SHARED
            ? UnaryOperator.identity()
            : access -> access.impersonating(user, GROUPS));
  }

  private static UnaryOperator<ClusterAccess> presenting(Identity certificate) {
    return access -> access.as(Credentials.of(certificate));
  }
}
