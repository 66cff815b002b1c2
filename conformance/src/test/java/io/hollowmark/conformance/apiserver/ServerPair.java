package io.hollowmark.conformance.apiserver;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.cluster.upstream.UpstreamServer;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * The embedded server and kube-apiserver, without controllers. All differential tests of a run
 * share one pair.
 */
final class ServerPair implements AutoCloseable {
  private final Teardown teardown = new Teardown();
  final JsonClient ours;
  final JsonClient upstream;

  private ServerPair() {
    Environment environment = teardown.add(new RealEnvironment());
    CertificateAuthority authority = CertificateAuthority.create();
    try {
      ours =
          new JsonClient(
              teardown
                  .add(
                      ApiServer.start(
                          environment, new ApiServer.Config(Listening.LOOPBACK, authority)))
                  .admin());
      upstream =
          new JsonClient(
              teardown.add(UpstreamServer.start(environment, authority, List.of())).admin());
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      teardown.close();
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    teardown.close();
  }

  /** Hands the pair to a test, and stops it when the run ends. */
  static final class Resolver implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
      return parameter.getParameter().getType() == ServerPair.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
      Outside.needsUpstream();
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(ServerPair.class, type -> new ServerPair(), ServerPair.class);
    }
  }
}
