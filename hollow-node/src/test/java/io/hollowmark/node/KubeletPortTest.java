package io.hollowmark.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.CredentialSource;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.Pem;
import io.hollowmark.k8s.authentication.v1.TokenRequest;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.address.AddressPlan;
import io.hollowmark.node.address.IpRange;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The node's address is 127.0.0.1 here, and its caller takes a real socket to it. */
class KubeletPortTest {
  @AutoClose private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());
  private final Environment outside = teardown.add(new RealEnvironment());
  private final CertificateAuthority authority = CertificateAuthority.create();
  private final ClusterAccess admin =
      teardown.add(ApiServer.start(environment, new ApiServer.Config(null, authority))).admin();
  private final ApiClient client = ApiClient.connect(environment, admin, "test");
  private int port;

  @Test
  void onlyCallersThatTheServerAuthorizesGetAnAnswer() {
    Fleet fleet = start(authority);
    create(Kinds.SERVICE_ACCOUNT, "{metadata: {namespace: default, name: scraper}}");
    create(
        Kinds.CLUSTER_ROLE,
        "{metadata: {name: scraper}, rules: [{apiGroups: [''], resources: [nodes/metrics], verbs: [get]}]}");
    create(
        Kinds.CLUSTER_ROLE_BINDING,
        "{metadata: {name: scraper}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scraper}, subjects: [{kind: ServiceAccount, namespace: default, name: scraper}]}");
    Credentials scraper =
        Credentials.ofToken(
            client
                .loop()
                .await(
                    () ->
                        client.send(
                            Call.to(Call.Verb.POST, Kinds.SERVICE_ACCOUNT, "default", "scraper")
                                .subresource("token")
                                .body(Kinds.TOKEN_REQUEST, TokenRequest.getDefaultInstance()),
                            Kinds.TOKEN_REQUEST))
                .getStatus()
                .getToken());

    for (String path :
        List.of(
            "/healthz",
            "/pods",
            "/metrics/resource",
            "/stats/summary",
            "/containerLogs/a/b/c",
            "/unknown")) {
      assertThat(code(new Credentials(null, null), path)).as(path).isEqualTo(401);
      assertThat(code(Credentials.ofToken("forged"), path)).as(path).isEqualTo(401);
      assertThat(code(Credentials.of(authority.client("jane", List.of())), path))
          .as(path)
          .isEqualTo(403);
      assertThat(code(scraper, path)).as(path).isEqualTo(path.startsWith("/metrics") ? 200 : 403);
    }
    assertThat(code(scraper, "/metrics/../pods")).isEqualTo(404);
    assertThat(
            client
                .loop()
                .await(() -> client.get(Kinds.NODE, "", "hollow-node-0"))
                .getStatus()
                .getDaemonEndpoints()
                .getKubeletEndpoint()
                .getPort())
        .isEqualTo(port);

    client.loop().await(() -> fleet.restart(List.of("hollow-node-0")));
    assertThat(code(admin.credentials(), "/stats/summary")).isEqualTo(200);
    client.loop().await(() -> fleet.stop(List.of("hollow-node-0")));
    assertThatThrownBy(() -> code(admin.credentials(), "/healthz")).hasMessageContaining("refused");
  }

  @Test
  void certificatesCountOnlyFromTheAuthorityThatTheServerPublishes() {
    CertificateAuthority published = CertificateAuthority.create();
    ConfigMap authorities =
        ConfigMap.newBuilder()
            .setMetadata(ObjectMetas.named("kube-system", "extension-apiserver-authentication"))
            .putData("client-ca-file", Pem.of(published.trust()))
            .build();
    client
        .loop()
        .await(
            () ->
                client
                    .delete(Kinds.CONFIG_MAP, authorities.getMetadata())
                    .otherwiseEmpty()
                    .compose(absent -> client.create(Kinds.CONFIG_MAP, authorities)));
    start(null);

    assertThat(code(Credentials.of(published.client("admin", List.of("system:masters"))), "/pods"))
        .isEqualTo(200);
    assertThatThrownBy(() -> code(admin.credentials(), "/pods")).isInstanceOf(CannotRun.class);
  }

  private Fleet start(CertificateAuthority ofControlPlane) {
    port = FreePorts.next();
    AddressPlan usual = AddressPlan.DEFAULT;
    FleetOptions options =
        FleetOptions.DEFAULT
            .withKubeletPort(new KubeletPort(port, null))
            .withAddresses(
                new AddressPlan(
                    usual.podRanges(),
                    usual.maskSize(),
                    false,
                    IpRange.parse("127.0.0.0/24"),
                    false));
    assertThat(options.addresses().nodeAddress(0)).isEqualTo("127.0.0.1");
    return teardown.add(
        Fleet.start(
            environment,
            new FleetConfig(admin, ofControlPlane, List.of(NodePool.of(1)), options, 1)));
  }

  private int code(CredentialSource credentials, String path) {
    ApiClient caller =
        ApiClient.connect(
            outside,
            ClusterAccess.of(URI.create("https://127.0.0.1:" + port), null, credentials),
            "test");
    return caller
        .loop()
        .await(
            () ->
                caller
                    .transport()
                    .send(Call.path(path))
                    .onComplete(done -> caller.transport().close()))
        .code();
  }

  private <T extends Message> void create(Kind<T> kind, String yaml) {
    client.loop().await(() -> client.create(kind, YamlFile.parse("test", yaml).object(kind)));
  }
}
