package io.hollowmark.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.client.Call;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.runtime.http.Parameters;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxyConfigTest {
  private static final String BACKENDS =
      "backends: {nodes: k, a-m: k, n-z: {kubeconfig: k, context: hollowmark}}\n";
  private static final String EXAMPLE =
      BACKENDS
          + """
      users: [n-z-control]
      routes:
        - {resources: [nodes, csinodes], to: nodes}
        - {resources: [leases], namespaces: [kube-node-lease, ""], to: nodes}
        - {users: [n-z-control], to: n-z}
        - {namespaces: ["[n-z]*"], to: n-z}
        - {to: a-m}
      """;

  @TempDir Path folder;

  @BeforeEach
  void writeKubeconfig() {
    PrivateFiles.writeKubeconfig(
        folder.resolve("k"),
        ClusterAccess.of(
            URI.create("https://127.0.0.1:1"),
            CertificateAuthority.create().trust(),
            Credentials.ofToken("t")));
  }

  @ParameterizedTest
  @CsvSource({
    "admin, '', nodes, status, '', nodes",
    "admin, coordination.k8s.io, leases, '', kube-node-lease, nodes",
    "n-z-control, coordination.k8s.io, leases, '', '', nodes",
    "n-z-control, coordination.k8s.io, leases, '', kube-system, n-z",
    "n-z-control, '', pods, '', '', n-z",
    "admin, '', pods, '', '', a-m",
    "admin, '', pods, '', nodes, n-z",
    "admin, '', configmaps, '', alpha-nodes, a-m",
    "admin, scheduling.k8s.io, priorityclasses, '', '', a-m",
  })
  void firstMatchingRouteWins(
      String user,
      String group,
      String resource,
      String subresource,
      String namespace,
      String backend)
      throws IOException {
    RequestAttributes attributes =
        new RequestAttributes(user, "get", group, resource, subresource, namespace);

    assertThat(
            read(EXAMPLE).routes().stream()
                .filter(route -> route.match().matches(attributes))
                .findFirst()
                .map(Route::to))
        .hasValue(backend);
  }

  @Test
  void namespaceObjectIsRoutedByItsOwnNameWhereverTheRequestHasIt() {
    Parameters none = Parameters.parse("");
    Parameters selector = Parameters.parse("fieldSelector=metadata.name%3Dzeta");
    RequestAttributes create =
        RequestAttributes.of(
            "u", new RequestInfo(Call.Verb.POST, "", "", "v1", "", "namespaces", "", "", none));
    ByteString protobuf =
        Envelope.wrap(
            Kinds.NAMESPACE,
            Namespace.newBuilder().setMetadata(ObjectMetas.named("", "zeta")).build());

    assertThat(
            List.of(
                RequestAttributes.of(
                    "u",
                    new RequestInfo(
                        Call.Verb.PUT, "", "", "v1", "", "namespaces", "zeta", "finalize", none)),
                RequestAttributes.of(
                    "u",
                    new RequestInfo(
                        Call.Verb.WATCH, "", "", "v1", "", "namespaces", "", "", selector)),
                create.withBody(protobuf, Envelope.CONTENT_TYPE),
                create.withBody(
                    ByteString.copyFromUtf8("{\"metadata\": {\"generateName\": \"zeta\"}}"),
                    Reply.JSON),
                create.withBody(ByteString.copyFromUtf8("metadata: {name: zeta}"), Reply.YAML)))
        .extracting(RequestAttributes::namespace)
        .containsOnly("zeta");
  }

  @Test
  void seedDecidesWhichRequestsAFaultStrikes() throws IOException {
    List<Fault> faults =
        read(EXAMPLE
                + "faults: [{status: 500, share: 0.1}, {delay: 1s}, {delay: 2s, verbs: [get]}]")
            .faults();
    RequestAttributes attributes = new RequestAttributes("u", "get", "", "pods", "", "a");
    LongFunction<List<InjectedFault>> drawn =
        seed -> {
          SplittableRandom random = new SplittableRandom(seed);
          return Stream.generate(() -> InjectedFault.draw(faults, attributes, random))
              .limit(2000)
              .toList();
        };

    assertThat(drawn.apply(1))
        .isEqualTo(drawn.apply(1))
        .isNotEqualTo(drawn.apply(2))
        .extracting(InjectedFault::delay)
        .containsOnly(Duration.ofSeconds(3));
    assertThat(drawn.apply(1).stream().filter(injected -> injected.status() == 500).count())
        .isBetween(150L, 250L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "route: []                                     | unknown key \"route\" (did you mean \"routes\"?)",
        "routes: [{to: node}]                          | no backend \"node\" (did you mean \"nodes\"?)",
        "routes: [{to: nodes}, {to: a-m}]              | never reached",
        "routes: [{resources: [Pod], to: nodes}]       | such as pods",
        "routes: [{resources: pods, to: nodes}]        | expected a list",
        "routes: [{resources: [], to: nodes}]          | an empty list",
        "routes: [{verbs: [get], to: nodes}]           | unknown key \"verbs\"",
        "routes: [{namespaces: ['[n-z*'], to: nodes}]  | has no partner",
        "routes: [{namespaces: ['[z-n]'], to: nodes}]  | runs backwards",
        "users: [../evil]                              | cannot name a user",
        "users: [admin]                                | already",
      })
  void badRouteIsRefusedWithFileLineAndCause(String line, String cause) {
    assertThatThrownBy(() -> read(BACKENDS + line))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("proxy.yaml:2: ", cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{verbs: [watch]}               | needs a delay",
        "{status: 200}                  | from 400 to 599",
        "{status: 500, share: 10}       | from 0 to 1",
        "{delay: 5}                     | delay",
        "{verbs: [post], delay: 1s}     | \"post\"",
        "{verbs: [get], cutAfter: 1s}   | ends watches",
      })
  void badFaultIsRefusedWithFileLineAndCause(String fault, String cause) {
    assertThatThrownBy(() -> read(EXAMPLE + "faults:\n  - " + fault))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("proxy.yaml:10: ", cause);
  }

  @Test
  void missingKubeconfigIsBlamedOnTheLineThatNamesIt() {
    assertThatThrownBy(() -> read("backends:\n  one: absent"))
        .hasMessageContainingAll("proxy.yaml:2: ", "absent", "no such file");
  }

  private ProxyConfig read(String text) throws IOException {
    return ProxyConfig.read(Files.writeString(folder.resolve("proxy.yaml"), text));
  }
}
