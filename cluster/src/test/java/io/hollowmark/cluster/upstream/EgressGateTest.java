package io.hollowmark.cluster.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.network.EgressGate;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EgressGateTest {
  private static final String REFUSAL = "only loopback";

  @AutoClose private final Teardown teardown = new Teardown();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "10.96.0.7",
        "240.0.0.1",
        "0.0.0.0",
        "::",
        "::ffff:10.96.0.7",
        "example.test",
        "localhost.example.test",
        "127.0.0.1.example.test",
        ""
      })
  void hasNoRouteBeyondLoopback(String host) {
    assertThat(EgressGate.loopbackOnly(host)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "127.64.0.1", "::1", "localhost"})
  void hasARouteToLoopback(String host) {
    assertThat(EgressGate.loopbackOnly(host)).get().matches(InetAddress::isLoopbackAddress);
  }

  /**
   * Every object names one listener of ours. While the gate is shut nothing arrives there, so no
   * sort of connection goes round it.
   */
  @Test
  void kubeApiserverConnectsOnlyThroughTheGate() throws IOException {
    Outside.needsUpstream();
    ServerSocketChannel listener =
        teardown.add(
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)));
    listener.configureBlocking(false);
    AtomicBoolean open = new AtomicBoolean();
    UpstreamServer server =
        teardown.add(
            UpstreamServer.start(
                teardown.add(new RealEnvironment()),
                CertificateAuthority.create(),
                List.of(),
                host -> open.get() ? EgressGate.loopbackOnly(host) : Optional.empty()));
    ScratchFolder folder = teardown.add(ScratchFolder.create());
    List<Object> kubectl =
        List.of(
            Outside.program("kubectl"),
            "--kubeconfig",
            server.kubeconfig(),
            "--cache-dir",
            folder.path());
    String objects =
        """
        {apiVersion: v1, kind: Service, metadata: {name: local}, spec: {type: ExternalName, externalName: localhost}}
        ---
        {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
        ---
        apiVersion: v1
        kind: Node
        metadata: {name: node}
        status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: PORT}}}
        ---
        {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: node, containers: [{name: c, image: i}]}}
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: hooks}
        webhooks:
        - name: url.example.test
          clientConfig: {url: "https://127.0.0.1:PORT"}
          rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]
          sideEffects: None
          admissionReviewVersions: [v1]
        - name: service.example.test
          clientConfig: {service: {namespace: default, name: local, port: PORT}}
          rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [resourcequotas]}]
          sideEffects: None
          admissionReviewVersions: [v1]
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: things.example.test}
        spec:
          group: example.test
          scope: Cluster
          names: {kind: Thing, plural: things}
          versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
          - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
          conversion:
            strategy: Webhook
            webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:PORT"}}
        ---
        apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1.extra.example.test}
        spec:
          {group: extra.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
           insecureSkipTLSVerify: true, service: {namespace: default, name: local, port: PORT}}
        """
            .replace("PORT", Integer.toString(listener.socket().getLocalPort()));
    Program.run(kubectl, "create", "--validate=false", "-f", folder.write("objects.yaml", objects))
        .succeeded();
    Object thing =
        folder.write(
            "thing.json",
            "{\"apiVersion\": \"example.test/v2\", \"kind\": \"Thing\", \"metadata\": {\"name\": \"t\"}}");

    for (List<Object> command :
        List.<List<Object>>of(
            List.of("create", "secret", "generic", "s", "--dry-run=server"),
            List.of("create", "quota", "q", "--dry-run=server"),
            List.of("create", "--raw", "/apis/example.test/v2/things", "-f", thing),
            List.of(
                "get",
                "--raw",
                "/apis/apiregistration.k8s.io/v1/apiservices/v1.extra.example.test"),
            List.of("get", "--raw", "/api/v1/namespaces/default/pods/p/log"))) {
      await()
          .atMost(Duration.ofMinutes(1))
          .pollDelay(Duration.ZERO)
          .untilAsserted(
              () -> assertThat(Program.run(kubectl, command).toString()).contains(REFUSAL));
    }
    // Upstream itself refuses to proxy to a loopback address, or else the gate does.
    assertThat(Program.run(kubectl, "get", "--raw", "/api/v1/nodes/node/proxy/").err())
        .containsAnyOf(REFUSAL, "address not allowed");
    assertThat(listener.accept()).isNull();

    open.set(true);
    teardown.add(Program.start(kubectl, "create", "secret", "generic", "s"));
    Callable<SocketChannel> arrival = listener::accept;
    try (SocketChannel caller =
        await().atMost(Duration.ofMinutes(1)).until(arrival, each -> each != null)) {
      assertThat(caller.socket().getInputStream().read())
          .as("a TLS handshake's first byte")
          .isEqualTo(22);
    }
  }
}
