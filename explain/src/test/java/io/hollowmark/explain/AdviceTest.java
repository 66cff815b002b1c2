package io.hollowmark.explain;

import static io.hollowmark.explain.DumpBuilder.container;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A finding's cause and advice follow from its evidence. */
class AdviceTest {
  @Test
  void fullPodRangeIsGivenWithTheNodesLimit() {
    Finding finding =
        new DumpBuilder()
            .node("a", "{spec: {podCIDR: 10.0.0.0/30}}")
            .pod("web", "", "a", "{status: {phase: Pending, conditions: []}}")
            .warning(
                "web",
                "FailedCreatePodSandBox",
                "no IP addresses available in range set: 10.0.0.1-10.0.0.2")
            .finding();

    assertThat(finding.cause()).isEqualTo("pod-range-full");
    assertThat(finding.evidence()).contains("range is 10.0.0.0/30", "it admits 20");
  }

  @Test
  void justEditedSpecIsNoSignOfAnIdleController() {
    String edited =
        "{metadata: {generation: 2, managedFields: [{manager: kubectl, time: @-%d}]}, spec: {replicas: 1}, status: {observedGeneration: 1}}";

    assertThat(new DumpBuilder().workload("Deployment", "web", edited.formatted(1)).findings())
        .isEmpty();
    assertThat(
            new DumpBuilder().workload("Deployment", "web", edited.formatted(60)).finding().cause())
        .isEqualTo("controller-idle");
  }

  private static final String CRASHING =
      "{status: {conditions: [], containerStatuses: [{name: c, restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, reason: Error}}}]}}";
  private static final String TERMINATING =
      "{metadata: {deletionTimestamp: @-300, deletionGracePeriodSeconds: 30}}";
  private static final String DEAD =
      "{spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}, status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: @-900}]}}";
  private static final String ON_NODE_A =
      "{spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}}}";
  private static final String PORT = container("ports: [{containerPort: 8443, hostPort: 8443}]");

  private final DumpBuilder cluster = new DumpBuilder().node("a");

  @Test
  void daemonSetThatWantsNoPodsIsAStallOnlyWhenNamedOrAwaited() {
    cluster.workload(
        "DaemonSet",
        "windows",
        "{spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}}}}}");
    Explainer explainer = new Explainer(cluster.snapshot());

    assertThat(cluster.findings()).isEmpty();
    assertThat(explainer.explainNamed(ref -> true).findings())
        .extracting(Finding::cause)
        .containsExactly("no-eligible-nodes");
    assertThat(explainer.explainAwaited(Set.copyOf(explainer.workloads())).findings())
        .extracting(Finding::cause)
        .containsExactly("no-eligible-nodes");
  }

  @Test
  void surgePodIsToldOfThePortThatItsOldPodHolds() {
    Finding finding =
        cluster
            .pod("edge-old", "DaemonSet/edge", "a", PORT)
            .pod(
                "edge-new",
                "DaemonSet/edge",
                "",
                PORT,
                ON_NODE_A,
                refused(
                    "Unschedulable",
                    "0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."))
            .finding();

    assertThat(finding.evidence()).contains("edge-old holds host port 8443");
    assertThat(finding.advice()).startsWith("Set maxSurge to 0").doesNotContain("requests");
  }

  @Test
  void daemonPodIsToldWhoElseHoldsItsPort() {
    assertThat(
            cluster
                .pod("proxy-1", "DaemonSet/proxy", "a", PORT)
                .pod(
                    "edge-new",
                    "DaemonSet/edge",
                    "",
                    PORT,
                    ON_NODE_A,
                    refused("Unschedulable", "no free ports"))
                .finding()
                .advice())
        .isEqualTo(
            "Use another host port, or keep it and daemonset/default/proxy on different nodes.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "0/2 nodes are available: 1 Insufficient memory, 1 node(s) had untolerated taint(s). | Lower its requests for memory, or make room for it.",
        "0/1 nodes are available: 1 Too many pods. | Raise the kubelet's maxPods, or make room for it.",
        "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. | Find out why its claim has no volume: kubectl describe pvc.",
        "0/1 nodes are available: 1 node(s) had volume node affinity conflict. | Provide a node with room where its volume is.",
        "0/1 nodes are available: 1 node(s) displeased a plugin. | ``"
      })
  void schedulersReasonsChooseTheAdvice(String message, String advice) {
    assertThat(cluster.pod("p", "", "", refused("Unschedulable", message)).finding().advice())
        .isEqualTo(advice);
  }

  @Test
  void podThatOnlyACordonKeepsOffIsNotToldToTolerateIt() {
    assertThat(
            cluster
                .node("a", "{spec: {unschedulable: true}}")
                .pod("p", "", "", refused("Unschedulable", "0/1 nodes are available."))
                .finding()
                .advice())
        .startsWith("Uncordon");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "binding rejected: running Bind plugin \"DefaultBinder\": etcdserver: request timed out | bind-failed",
        "running PreBind plugin \"VolumeBinding\": binding volumes: context deadline exceeded | bind-failed",
        "running \"Custom\" filter plugin: nil map | not-scheduled"
      })
  void schedulerErrorSaysNothingOfRoom(String message, String cause) {
    Finding finding = cluster.pod("p", "", "", refused("SchedulerError", message)).finding();

    assertThat(finding.cause()).isEqualTo(cause);
    assertThat(finding.evidence()).contains(message).doesNotContain("fits on no node");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "DaemonSet | {status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}}",
        "StatefulSet | {spec: {replicas: 1}}"
      })
  void podTerminatingOnADeadNodeIsTheNodesFault(String kind, String state) {
    Finding finding =
        cluster
            .node("dead", DEAD)
            .workload(kind, "w", state)
            .pod("w-0", kind + "/w", "dead", TERMINATING)
            .finding();

    assertThat(finding.cause()).isEqualTo("dead-nodes");
    assertThat(finding.advice()).contains("corrupt their data").doesNotContain("--force");
  }

  @Test
  void adviceThatRisksDataSaysSo() {
    cluster
        .pod("slow", "", "a", TERMINATING)
        .pod("held", "", "", TERMINATING, "{metadata: {finalizers: [example.test/backup]}}")
        .pod(
            "long",
            "",
            "a",
            "{metadata: {deletionTimestamp: @300, deletionGracePeriodSeconds: 600}}");

    assertThat(cluster.findings())
        .hasSize(3)
        .allSatisfy(
            finding -> assertThat(finding.advice()).contains(" data").doesNotContain("--force"));
  }

  @ParameterizedTest
  @CsvSource({"db-good, The rollback is done", "db-fixed, The template has changed"})
  void statefulSetPodOfAnAbandonedRevisionMustBeDeleted(String updateRevision, String evidence) {
    Finding finding = statefulSetWithACrashingPod(updateRevision);

    assertThat(finding.evidence()).contains(evidence);
    assertThat(finding.advice())
        .contains("kubectl delete pod -n default db-1", "emptyDir")
        .doesNotContain("roll back");
  }

  @Test
  void rollbackIsAdvisedOnlyWhenAnEarlierRevisionWorks() {
    assertThat(statefulSetWithACrashingPod("db-bad").advice())
        .contains("roll back, and then delete this pod");
    assertThat(new DumpBuilder().node("a").pod("p", "", "a", CRASHING).finding().advice())
        .doesNotContain("roll back");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "CreateContainerConfigError | container has runAsNonRoot and image will run as root | Set runAsUser",
        "CreateContainerConfigError | secret \"tls\" not found | Create the Secret tls",
        "ErrImageNeverPull | not present | Load the image",
        "ErrImagePull | 429 Too Many Requests | The registry limits pulls",
        "ErrImagePull | 401 Unauthorized | Check imagePullSecrets"
      })
  void kubeletsMessageChoosesTheAdvice(String reason, String message, String advice) {
    assertThat(
            cluster
                .pod(
                    "p",
                    "",
                    "a",
                    container("image: app"),
                    "{status: {phase: Pending, conditions: [], containerStatuses: [{name: c, state: {waiting: {reason: %s, message: '%s'}}}]}}"
                        .formatted(reason, message))
                .finding()
                .advice())
        .startsWith(advice);
  }

  @Test
  void containerWithoutAMemoryLimitIsNotToldToRaiseIt() {
    assertThat(
            cluster
                .pod(
                    "p",
                    "",
                    "a",
                    CRASHING.replace(
                        "exitCode: 1, reason: Error", "exitCode: 137, reason: OOMKilled"))
                .finding()
                .advice())
        .startsWith("It has no memory limit");
  }

  @Test
  void podEvictedForItsOwnLimitIsNotTheNodesFault() {
    assertThat(
            cluster
                .pod(
                    "p",
                    "",
                    "a",
                    "{status: {phase: Failed, conditions: [], reason: Evicted, message: Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.}}")
                .finding()
                .advice())
        .startsWith("Raise its limit");
  }

  private Finding statefulSetWithACrashingPod(String updateRevision) {
    return cluster
        .workload(
            "StatefulSet",
            "db",
            "{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 1, updatedReplicas: 1, currentRevision: db-good, updateRevision: "
                + updateRevision
                + "}}")
        .pod(
            "db-0",
            "StatefulSet/db",
            "a",
            "{metadata: {labels: {controller-revision-hash: db-good}}}")
        .pod(
            "db-1",
            "StatefulSet/db",
            "a",
            "{metadata: {labels: {controller-revision-hash: db-bad}}}",
            CRASHING)
        .finding();
  }

  private static String refused(String reason, String message) {
    return "{status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: %s, message: '%s'}]}}"
        .formatted(reason, message.replace("'", "''"));
  }
}
