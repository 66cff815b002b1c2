package io.hollowmark.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.placement.NodeHealth;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@HollowCluster
@Execution(ExecutionMode.CONCURRENT)
class HollowClusterTest {
  @AutoClose private static final Environment OUTSIDE = new RealEnvironment();

  private TestCluster ofBeforeEach;
  private ApiClient client;

  @BeforeEach
  void connect(TestCluster cluster) {
    ofBeforeEach = cluster;
    client = connect(cluster.kubeconfig());
  }

  @RepeatedTest(2)
  void eachTestHasAFreshCluster(TestCluster cluster) {
    assertThat(cluster).isSameAs(ofBeforeEach);
    assertThat(list(Kinds.NODE)).hasSize(3).allMatch(NodeHealth::usable);
    assertThat(list(Kinds.DEPLOYMENT)).isEmpty();
    deploy("");
  }

  @Test
  @HollowCluster(speed = 20)
  void podsOfAKilledNodeAreReplacedOnceTimeIsMoved(TestCluster cluster) {
    deploy("");
    cluster.awaitRollout("default", "deployment/web");
    String killed = list(Kinds.POD).get(0).getSpec().getNodeName();
    Instant before = cluster.now();
    cluster.killNodes(killed);
    cluster.advance(Duration.ofMinutes(7));

    assertThat(cluster.now()).isAfterOrEqualTo(before.plusSeconds(420));
    assertThat(list(Kinds.NODE))
        .filteredOn(node -> !Nodes.ready(node))
        .map(node -> node.getMetadata().getName())
        .containsExactly(killed);
    assertThat(list(Kinds.POD))
        .filteredOn(Pods::ready)
        .hasSize(2)
        .noneMatch(pod -> pod.getSpec().getNodeName().equals(killed));

    cluster.resumeNodes(killed);
    cluster.await("the old pod to go", () -> list(Kinds.POD).size() == 2);
  }

  @Test
  @HollowCluster(pools = "[{name: small, count: 1, capacity: {cpu: 1}}, {name: large, count: 0}]")
  void failedWaitSaysWhyAndNewNodesHelp(TestCluster cluster) {
    deploy("requests: {cpu: 2}");
    cluster.advance(Duration.ofSeconds(1));

    assertThatThrownBy(
            () -> cluster.awaitRollout("default", "deployment/web", Duration.ofMillis(50)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("the rollout of deployment/web", "deployment/default/web", "cpu");

    assertThat(cluster.addNodes("large", 1)).containsExactly("large-0");
    cluster.removeNodes("small-0");
    cluster.advance(Duration.ofSeconds(20));
    cluster.awaitRollout("default", "Deployment/web", Duration.ZERO);
    assertThat(cluster.nodes()).containsExactly("large-0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"node added", "pod deleted"})
  @HollowCluster(pools = "[{name: all, count: 1}]")
  void statusThatIsOlderThanAChangeIsNoRollout(String change, TestCluster cluster) {
    create(
        Kinds.DAEMON_SET,
        "{metadata: {name: agent, namespace: default}, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: pause}]}}}}");
    cluster.awaitRollout("default", "daemonset/agent");
    // So that the controller can neither make a pod nor bring the status up to date.
    create(
        Kinds.VALIDATING_ADMISSION_POLICY,
        "{metadata: {name: frozen}, spec: {matchConstraints: {resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE, UPDATE], resources: [pods, daemonsets/status]}]}, validations: [{expression: 'false'}]}}");
    create(
        Kinds.VALIDATING_ADMISSION_POLICY_BINDING,
        "{metadata: {name: frozen}, spec: {policyName: frozen, validationActions: [Deny]}}");

    if (change.equals("node added")) {
      cluster.addNodes("all", 1);
    } else {
      Pod pod = list(Kinds.POD).get(0);
      client.loop().await(() -> client.delete(Kinds.POD, pod.getMetadata()));
    }

    assertThatThrownBy(() -> cluster.awaitRollout("default", "daemonset/agent", Duration.ZERO))
        .hasMessageContaining("the rollout of daemonset/agent");
  }

  @Test
  void faultsStrikeOnlyWhatTheyName(TestCluster cluster) {
    cluster.injectFaults(ApiFault.status(503).resources("pods").verbs("list", "create"));
    deploy("limits: {memory: 100Mi}");
    cluster.advance(Duration.ofSeconds(5));

    assertThatThrownBy(() -> list(Kinds.POD)).matches(failure -> ApiException.code(failure) == 503);
    cluster.awaitRollout("default", "deployment/web", Duration.ZERO);

    assertThat(cluster.responses(503)).isEqualTo(1);
    cluster.clearFaults();
    cluster.setUsage("default", "app=web", "memory", "1Gi");
    cluster.advance(Duration.ofSeconds(5));
    assertThat(list(Kinds.POD))
        .hasSize(2)
        .allMatch(pod -> pod.getStatus().getContainerStatuses(0).getRestartCount() > 0);
  }

  @Test
  void otherUsersHaveOnlyTheirOwnRights(TestCluster cluster) {
    client = connect(cluster.kubeconfigOf("system:serviceaccount:default:operator"));

    assertThatThrownBy(() -> list(Kinds.POD))
        .hasMessageContaining("User \"system:serviceaccount:default:operator\" cannot list");
  }

  @Test
  void mistakesAreRefusedAtOnce(TestCluster cluster) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cluster.killNodes("absent"))
        .withMessageContaining("absent");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cluster.awaitRollout("default", "web"))
        .withMessageContaining("KIND/NAME");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cluster.injectFaults(ApiFault.status(200)))
        .withMessageContaining("400");
    assertThatIllegalArgumentException().isThrownBy(() -> cluster.advance(Duration.ofSeconds(-1)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TestCluster.start("[{cuont: 1}]", 1))
        .withMessageContaining("cuont");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TestCluster.start(1, 0))
        .withMessageContaining("speed");

    cluster.close();
    assertThat(cluster.kubeconfig()).doesNotExist();
    assertThatIllegalStateException().isThrownBy(cluster::explain);
  }

  @Nested
  @HollowCluster(nodes = 1, shared = true)
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  @Execution(ExecutionMode.SAME_THREAD)
  class Shared {
    private TestCluster ofBeforeAll;

    @BeforeAll
    void keep(TestCluster cluster) {
      ofBeforeAll = cluster;
    }

    @RepeatedTest(2)
    void testsShareTheClusterOfTheirClass(TestCluster cluster) {
      assertThat(cluster).isSameAs(ofBeforeAll);
      assertThat(list(Kinds.NODE)).hasSize(1);
    }
  }

  private static ApiClient connect(Path kubeconfig) {
    return ApiClient.connect(OUTSIDE, Kubeconfig.read(kubeconfig, null), "test");
  }

  private <T extends Message> List<T> list(Kind<T> kind) {
    return client.loop().await(() -> client.list(kind, Query.ALL));
  }

  private void deploy(String resources) {
    String yaml =
        "{metadata: {namespace: default, name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: app, resources: {%s}}]}}}}";
    create(Kinds.DEPLOYMENT, yaml.formatted(resources));
  }

  private <T extends Message> void create(Kind<T> kind, String yaml) {
    client.loop().await(() -> client.create(kind, YamlFile.parse("object", yaml).object(kind)));
  }
}
