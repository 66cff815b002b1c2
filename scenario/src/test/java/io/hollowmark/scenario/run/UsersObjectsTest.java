package io.hollowmark.scenario.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.cluster.Cluster;
import io.hollowmark.cluster.ClusterOptions;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.Cleanup;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.scenario.TestRuns;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A run on the user's cluster changes and deletes only what it created. */
class UsersObjectsTest {
  private static final String CONTAINERS = "containers: [{name: c, image: pause}]";

  @AutoClose private final Teardown teardown = new Teardown();
  private final Environment environment = teardown.add(new RealEnvironment());
  private final ClusterAccess access =
      teardown.add(Cluster.start(environment, TestRuns.EMBEDDED, ClusterOptions.SERVED)).admin();
  private final ApiClient client = ApiClient.connect(environment, access, "test");

  @BeforeEach
  void awaitDefaultAccount() {
    TestRuns.awaitDefaultAccount(client);
  }

  @Test
  void noKindOfWorkloadAdoptsWhatTheUserLeftWithItsLabels() {
    // Gated, so that no scheduler or node has a reason to change them.
    List<ObjectMeta> pods =
        List.of("daemons", "job", "replicas", "set", "web", "old").stream()
            .map(
                app ->
                    create(
                        Kinds.POD,
                        "{metadata: {name: %s-7, namespace: default, labels: {app: %s}}, spec: {schedulingGates: [{name: g}], %s}}"
                            .formatted(app, app, CONTAINERS)))
            .toList();
    create(
        Kinds.REPLICA_SET,
        TestRuns.workload("ReplicaSet", "web", "replicas: 0")
            .replace("{name: web}", "{name: theirs, namespace: default, labels: {app: web}}")
            .replace("matchLabels: {app: web}", "matchLabels: {app: web, v: x}")
            .replace("{labels: {app: web}", "{labels: {app: web, v: x}"));

    TestRuns.passed(
        run(
            "{apply: {manifest: [%s]}, wait: {}}"
                .formatted(
                    String.join(
                        ", ",
                        TestRuns.workload("ReplicaSet", "replicas", "replicas: 1"),
                        TestRuns.workload("Deployment", "web", "replicas: 1"),
                        TestRuns.workload("DaemonSet", "daemons", ""),
                        TestRuns.workload("StatefulSet", "set", "replicas: 1"),
                        TestRuns.workload(
                            "Job",
                            "job",
                            "manualSelector: true, selector: {matchLabels: {app: job}}",
                            "hollowmark.io/run-for: 1ms",
                            "restartPolicy: Never",
                            ""),
                        "{apiVersion: v1, kind: ReplicationController, metadata: {name: old}, spec: {replicas: 1, selector: {app: old}, template: {metadata: {labels: {app: old}}, spec: {%s}}}}"
                            .formatted(CONTAINERS)))));

    assertThat(list(Kinds.POD, "default"))
        .extracting(ObjectMeta::getUid)
        .containsExactlyInAnyOrderElementsOf(pods.stream().map(ObjectMeta::getUid).toList());
    assertThat(list(Kinds.POD, "default")).allMatch(pod -> pod.getOwnerReferencesCount() == 0);
    assertThat(list(Kinds.REPLICA_SET, "default"))
        .singleElement()
        .matches(set -> set.getName().equals("theirs") && set.getOwnerReferencesCount() == 0);
  }

  @Test
  void usersObjectOutlastsARefusedCreateOfItsName() {
    ObjectMeta theirs =
        create(
            Kinds.DEPLOYMENT,
            TestRuns.workload("Deployment", "web", "replicas: 0")
                .replace("{name: web}", "{name: web, namespace: default}"));

    Report report =
        run(
            "apply: {manifest: %s}"
                .formatted(TestRuns.workload("Deployment", "web", "replicas: -1")));

    assertThat(TestRuns.failures(report)).singleElement().asString().contains("is invalid");
    assertThat(list(Kinds.DEPLOYMENT, "default"))
        .extracting(ObjectMeta::getUid)
        .containsExactly(theirs.getUid());
  }

  @Test
  void objectThatWouldGetTangledWithTheUsersIsRefused() {
    create(
        Kinds.SERVICE,
        "{metadata: {name: shop, namespace: default}, spec: {selector: {app: web}, ports: [{port: 80}]}}");
    create(
        Kinds.REPLICA_SET,
        TestRuns.workload("ReplicaSet", "owner", "replicas: 0")
            .replace("{name: owner}", "{name: owner, namespace: default}"));
    create(
        Kinds.PERSISTENT_VOLUME_CLAIM,
        "{metadata: {name: data-db-0, namespace: default}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}");
    create(Kinds.ENDPOINTS, "metadata: {name: outside, namespace: default}");

    Report report =
        run(
            "parallel: [{apply: {manifest: %s}}]"
                .formatted(
                    String.join(
                        "}}, {apply: {manifest: ",
                        TestRuns.workload("Deployment", "web", "replicas: 1"),
                        "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: owner}}, spec: {%s}}"
                            .formatted(CONTAINERS),
                        TestRuns.workload(
                            "StatefulSet",
                            "db",
                            "volumeClaimTemplates: [{metadata: {name: data}}]"),
                        "{apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {selector: {a: b}, ports: [{port: 80}]}}",
                        "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}, spec: {maxReplicas: 1, scaleTargetRef: {kind: ReplicaSet, name: owner}}}")));

    assertThat(TestRuns.failures(report))
        .singleElement()
        .asString()
        .contains(
            "Service shop, which this run did not make, would send traffic",
            "ReplicaSet owner, which this run did not make, would adopt it",
            "PersistentVolumeClaim data-db-0,",
            "Endpoints outside,",
            "would be scaled by it");
    assertThat(report.pods().created()).isZero();
  }

  @Test
  void runsNamespaceStaysWhileItHoldsAnObjectOfTheUsers() {
    CompletableFuture<Report> report =
        CompletableFuture.supplyAsync(
            () ->
                run(
                    """
                    steps:
                        - apply: {namespaces: [taken, plain], manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}}
                        - apply: {manifest: {apiVersion: v1, kind: Pod, metadata: {name: gate}, spec: {schedulingGates: [{name: g}], %s}}}
                          wait: {for: gone}
                    """
                        .formatted(CONTAINERS)));
    List<ObjectMeta> gate =
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> list(Kinds.POD, "default"), all -> !all.isEmpty() || report.isDone());
    assertThat(report).isNotDone();
    create(Kinds.SECRET, "metadata: {name: mine, namespace: taken}");
    client.loop().await(() -> client.delete(Kinds.POD, gate.get(0)));

    assertThat(report.join().notes())
        .anyMatch(note -> note.contains("holds the Secret taken/mine"));
    assertThat(client.loop().await(() -> Cleanup.run(client, false)).kept())
        .containsExactly("the Namespace taken, which holds the Secret taken/mine");
    assertThat(list(Kinds.NAMESPACE, ""))
        .extracting(ObjectMeta::getName)
        .contains("taken")
        .doesNotContain("plain");
    assertThat(list(Kinds.SECRET, "taken")).hasSize(1);
  }

  private Report run(String step) {
    return TestRuns.run(
        TestRuns.on(access, ClusterPlan.SchedulerChoice.NONE),
        TestRuns.scenario("pools: [{count: 1}]\nsteps:\n  - " + step));
  }

  @CanIgnoreReturnValue
  private <T extends Message> ObjectMeta create(Kind<T> kind, String yaml) {
    return ObjectMetas.of(
        client
            .loop()
            .await(() -> client.create(kind, YamlFile.parse("object", yaml).object(kind))));
  }

  private <T extends Message> List<ObjectMeta> list(Kind<T> kind, String namespace) {
    return client.loop().await(() -> client.list(kind, Query.in(namespace))).stream()
        .map(ObjectMetas::of)
        .toList();
  }
}
