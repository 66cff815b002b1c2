package io.hollowmark.node;

import static io.hollowmark.node.Rig.node;
import static io.hollowmark.node.Rig.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.collect.Lists;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.node.identity.NodeIdentity;
import io.hollowmark.node.scripted.ScriptedServer;
import io.hollowmark.node.scripted.Sent;
import io.hollowmark.runtime.CannotRun;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class FleetTest {
  private static final String POOL = "hollow-node";

  private final Rig rig = new Rig();

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void addedNodesRunPodsAndRemovedOnesLeaveNothing(TrafficMode traffic) {
    Fleet fleet = rig.start(2, traffic);
    rig.pass(15);

    rig.finish(fleet.remove(List.of(node(1))));
    assertThat(rig.finish(fleet.add(POOL, 2))).containsExactly(node(2), node(3));
    rig.create(pod("p", 3));
    rig.pass(15);

    assertThat(rig.get("p")).matches(Pods::ready);
    assertThat(rig.names(Kinds.NODE))
        .containsExactly(node(0), node(2), node(3))
        .isEqualTo(rig.names(Kinds.LEASE))
        .isEqualTo(fleet.names(POOL));
    assertThat(rig.names(Kinds.CSI_NODE)).doesNotContain(node(1));
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void startupTaintsLastUntilLiftedAndOthersStay(TrafficMode traffic) {
    Taint lasting = NodeSyntax.taint("pool=a:NoSchedule");
    Taint starting = NodeSyntax.taint("starting:NoSchedule");
    Fleet fleet =
        rig.start(
            rig.config(
                List.of(
                    NodePool.of(0)
                        .shaped(POOL, NodePool.of(0).capacity(), Map.of(), List.of(lasting))),
                FleetOptions.DEFAULT.withTraffic(traffic)));
    List<String> added = rig.finish(fleet.add(POOL, 1, List.of(starting)));
    assertThat(rig.nodeObject(0).getSpec().getTaintsList()).containsExactly(lasting, starting);
    rig.server.delay(call -> call.verb() == Call.Verb.PATCH, Duration.ofSeconds(2));

    Future<Void> lifted = fleet.lift(added);
    rig.pass(1);
    rig.patch(
        Kinds.NODE,
        node(0),
        "spec: {taints: [{key: pool, value: a, effect: NoSchedule}, {key: starting, effect: NoSchedule}, {key: meanwhile, effect: NoExecute}]}");
    rig.finish(lifted);

    assertThat(rig.nodeObject(0).getSpec().getTaintsList())
        .extracting(Taint::getKey)
        .containsExactly("pool", "meanwhile");
    assertThat(rig.sent("patch nodes"))
        .extracting(Sent::user, Sent::code)
        .containsExactly(tuple("admin", 409), tuple("admin", 200));
    rig.delete(Kinds.NODE, node(0));
    rig.finish(fleet.restart(added));
    assertThat(rig.nodeObject(0).getSpec().getTaintsList()).containsExactly(lasting);
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void nodePatchThatKeepsConflictingIsRepeatedWithBackOff() {
    Fleet fleet = rig.start(0);
    List<String> added =
        rig.finish(
            fleet.add(
                "hollow-node",
                1,
                List.of(Taint.newBuilder().setKey("starting").setEffect("NoSchedule").build())));
    rig.server.refuse(
        call -> call.verb() == Call.Verb.PATCH && call.resource().equals("nodes") ? 409 : 0);

    Future<Void> lifted = fleet.lift(added);
    rig.pass(30);
    assertThat(rig.sent("patch nodes")).hasSizeBetween(2, 20);

    rig.server.refuse(call -> 0);
    rig.finish(lifted);
    assertThat(rig.nodeObject(0).getSpec().getTaintsList()).isEmpty();
  }

  @Test
  void unknownPoolOrNodeIsRefusedAndNothingChanges() {
    Fleet fleet = rig.start(1);

    assertThatThrownBy(() -> rig.finish(fleet.add("hollow-nod", 1)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("\"hollow-node\"");
    assertThatThrownBy(() -> rig.finish(fleet.remove(List.of(node(0), "other"))))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("\"other\"");
    assertThat(fleet.names(POOL)).containsExactly(node(0));
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void closedFleetHoldsNoConnectionWatchOrTimerAndLeavesItsNodes(TrafficMode traffic) {
    Fleet fleet =
        rig.start(rig.config(3, FleetOptions.DEFAULT.withTraffic(traffic).withKubeProxy()));
    rig.create(Rig.with(pod("p", 0, "run-for=5s"), "hostNetwork: true"));
    rig.pass(30);

    fleet.close();
    rig.pass(1);

    assertThat(
            List.of(
                rig.server.openConnections(), rig.server.openWatches(), rig.loop.pendingTasks()))
        .containsOnly(0);
    assertThat(rig.names(Kinds.NODE)).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource({
    "KUBELET, false, 1, 5",
    "KUBELET, true, 2, 9",
    "LEAN, false, 0, 0",
    "LEAN, true, 1, 4"
  })
  void eachNodeAddsTheConnectionsAndWatchesOfItsTraffic(
      TrafficMode traffic, boolean kubeProxy, int connections, int watches) {
    FleetOptions options = FleetOptions.DEFAULT.withTraffic(traffic);
    Fleet fleet = rig.start(rig.config(1, kubeProxy ? options.withKubeProxy() : options));
    rig.pass(1);
    int connectionsBefore = rig.server.openConnections();
    int watchesBefore = rig.server.openWatches();

    rig.finish(fleet.add(POOL, 10));
    rig.pass(1);

    assertThat(rig.server.openConnections() - connectionsBefore).isEqualTo(10 * connections);
    assertThat(rig.server.openWatches() - watchesBefore).isEqualTo(10 * watches);
  }

  @Test
  void leanTrafficIsLeasesAndStatusWritesOnly() {
    rig.start(2, TrafficMode.LEAN);
    rig.pass(1);
    rig.server.log().clear();
    rig.create(pod("p", 0));
    rig.pass(5);
    rig.delete(Kinds.POD, "p");
    rig.pass(460);

    assertThat(rig.server.log())
        .filteredOn(sent -> !sent.verb().equals("watch"))
        .extracting(Sent::what)
        .containsOnly("update leases", "patch nodes/status", "patch pods/status", "delete pods");
  }

  @ParameterizedTest
  @CsvSource({"5m, 11, 12", "1m, 58, 60", "10s, 350, 355"})
  void reportFrequencySetsHowOftenAnIdleNodeReports(String frequency, int least, int most) {
    rig.start(
        rig.config(
            List.of(NodePool.of(1).reportingEvery(NodeSyntax.reportFrequency(frequency))),
            FleetOptions.DEFAULT));
    rig.pass(600);
    rig.server.log().clear();
    rig.pass(3600);

    assertThat(rig.sent("patch nodes/status")).hasSizeBetween(least, most);
  }

  static Stream<Arguments> identities() {
    return Stream.of(
        Arguments.of(NodeIdentity.Plain.USUAL, "system:node:" + node(0)),
        Arguments.of(
            new NodeIdentity.Signed(CertificateAuthority.create()), "system:node:" + node(0)),
        Arguments.of(NodeIdentity.Plain.SHARED, "admin"));
  }

  @ParameterizedTest
  @MethodSource("identities")
  void nodeActsAsItsIdentity(NodeIdentity identity, String user) {
    rig.start(rig.config(1, FleetOptions.DEFAULT.withIdentity(identity)));
    rig.create(pod("p", 0));
    rig.pass(30);

    assertThat(rig.server.log())
        .filteredOn(Sent::byKubelet)
        .extracting(Sent::user)
        .containsOnly(user);
  }

  @Test
  void refusedIdentityEndsTheStartWithTheRemedy() {
    rig.server.refuse(
        call -> call.verb() == Call.Verb.LIST && call.resource().equals("nodes") ? 0 : 403);

    assertThatThrownBy(() -> rig.start(1))
        .isInstanceOf(CannotRun.class)
        .hasMessageEndingWith("try another --node-identity");
    assertThat(rig.server.openConnections()).isZero();
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void podsOfSeveralServersShareOneNodesAddresses(TrafficMode traffic) {
    List<ScriptedServer> tenants = List.of(rig.anotherServer("a"), rig.anotherServer("b"));
    rig.start(
        rig.config(1, FleetOptions.DEFAULT.withTraffic(traffic))
            .withPodAccess(Lists.transform(tenants, ScriptedServer::access)));
    tenants.forEach(tenant -> tenant.perform(Call.create(Kinds.POD, pod("p", 0).build())));
    rig.pass(30);

    assertThat(tenants)
        .extracting(tenant -> tenant.get(Kinds.POD, Rig.NAMESPACE, "p").getStatus().getPodIP())
        .containsExactlyInAnyOrder("240.0.0.1", "240.0.0.2");
    assertThat(rig.server.log())
        .extracting(sent -> sent.target().plural())
        .contains("leases")
        .doesNotContain("pods", "services", "configmaps", "serviceaccounts");
    assertThat(tenants.get(0).log())
        .extracting(sent -> sent.target().plural())
        .contains("pods")
        .doesNotContain("nodes", "leases", "csinodes");
  }

  @Test
  void numaNodeRejectsWhatFitsNoSingleZoneAndPublishesWhatIsLeft() {
    rig.start(
        rig.config(
            List.of(
                NodePool.read(
                    YamlFile.parse("pool", "{count: 1, capacity: {cpu: 8}, numa: {zones: 2}}"),
                    NodePool.of(0))),
            FleetOptions.DEFAULT));
    for (int cpus : List.of(3, 5)) {
      Pod.Builder pod = pod("cpus-" + cpus, 0);
      Map<String, Quantity> amounts =
          Map.of(
              "cpu", Quantities.parse(Integer.toString(cpus)), "memory", Quantities.parse("1Gi"));
      pod.getSpecBuilder()
          .getContainersBuilder(0)
          .getResourcesBuilder()
          .putAllRequests(amounts)
          .putAllLimits(amounts);
      rig.create(pod);
    }
    rig.pass(5);

    assertThat(rig.status("cpus-5").getReason()).isEqualTo("TopologyAffinityError");
    assertThat(NumaTopology.read(rig.server.get(NumaTopology.KIND, "", node(0))).zones())
        .extracting(zone -> zone.available().get("cpu"))
        .containsExactly(1000L, 4000L);
  }

  @Test
  void tooManyNodesForTheOpenFileLimitAreRefusedWithTheRemedy() {
    StartChecks.checkOpenFiles(
        rig.config(5000, FleetOptions.DEFAULT.withTraffic(TrafficMode.LEAN)), 5000, 1024);
    StartChecks.checkOpenFiles(rig.config(5000, FleetOptions.DEFAULT), 5000, 5200);

    assertThatThrownBy(
            () ->
                StartChecks.checkOpenFiles(
                    rig.config(5000, FleetOptions.DEFAULT.withKubeProxy()), 5000, 5200))
        .isInstanceOf(CannotRun.class)
        .hasMessageContaining("ulimit -n 10200");
  }

  @Test
  void realNodeThatTakesAHollowOnesNameIsNeverTouched() {
    Fleet fleet = rig.start(1);
    rig.pass(15);
    rig.delete(Kinds.NODE, node(0));
    rig.create(Kinds.NODE, "metadata: {name: hollow-node-0}");
    Node real = rig.nodeObject(0);
    rig.pass(1);
    rig.server.log().clear();
    rig.create(pod("p", 0));
    rig.pass(600);

    assertThat(rig.server.log())
        .filteredOn(sent -> !Set.of("get", "list", "watch").contains(sent.verb()))
        .isEmpty();
    assertThatThrownBy(() -> rig.finish(fleet.restart(List.of(node(0)))))
        .hasMessageContaining("is not a hollow node");
    rig.pass(60);
    rig.finish(fleet.remove(List.of(node(0))));
    assertThat(rig.server.log())
        .filteredOn(sent -> sent.what().equals("update leases") || sent.verb().startsWith("delete"))
        .isEmpty();
    assertThat(rig.nodeObject(0)).isEqualTo(real);
    assertThat(rig.status("p").getPhase()).isEqualTo("Pending");
  }
}
