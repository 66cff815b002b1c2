package io.hollowmark.node;

import static io.hollowmark.node.FleetFixture.node;
import static io.hollowmark.node.FleetFixture.pod;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.net.InetAddresses;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodIP;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.node.address.AddressPlan;
import io.hollowmark.node.address.IpRange;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressingTest {
  private final FleetFixture fixture = new FleetFixture();

  @Test
  void podCidrThatIsAllocatedLaterWins() {
    fixture.start(1);
    assertThat(fixture.nodeObject(0).getSpec().getPodCIDR()).isEmpty();
    fixture.patch(Kinds.NODE, node(0), "spec: {podCIDR: 10.9.3.0/24}");
    fixture.create(pod("a", 0));
    fixture.create(pod("b", 0));
    fixture.pass(5);

    assertThat(fixture.podIps()).containsExactlyInAnyOrder("10.9.3.1", "10.9.3.2");
  }

  @Test
  void podCidrOfAnExistingNodeWinsOverTheFlag() {
    fixture.create(
        Kinds.NODE,
        "{metadata: {name: hollow-node-0, labels: {hollowmark.io/node: 'true'}}, spec: {podCIDR: 10.9.3.0/24}}");
    fixture.start(fixture.config(1, FleetFixture.ranges("10.0.0.0/16", 24)));
    fixture.create(pod("a", 0));
    fixture.pass(5);

    assertThat(fixture.podIps()).containsExactly("10.9.3.1");
  }

  @Test
  void rangeThatIsNotCanonicalIsRefusedWithTheOneThatIs() {
    assertThatThrownBy(() -> IpRange.parse("10.0.0.1/16"))
        .isInstanceOf(BadInput.class)
        .hasMessageEndingWith("write 10.0.0.0/16");
    assertThatThrownBy(() -> IpRange.parse("fd00::1/48"))
        .isInstanceOf(BadInput.class)
        .hasMessageEndingWith("write fd00::/48");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "10.0.0.0",
        "10.0.0.0/33",
        "10.0.0/8",
        "10.0.0.0/-1",
        "example.test/8",
        "10.0.0.0/8/8",
        "fd00::/129"
      })
  void textThatIsNoRangeIsRefused(String text) {
    assertThatThrownBy(() -> IpRange.parse(text))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("is not an address range");
  }

  @Test
  void generatedRangesAreCanonicalDisjointAndInside() {
    SplittableRandom random = new SplittableRandom(1);
    for (int round = 0; round < 300; round++) {
      int prefix = random.nextInt(8, 25);
      int mask = random.nextInt(prefix, Math.min(30, prefix + 8) + 1);
      long first =
          Integer.toUnsignedLong((10 << 24 | random.nextInt(1 << 24)) & -1 << (32 - prefix));
      AddressPlan plan =
          FleetFixture.ranges(
                  InetAddresses.fromInteger((int) first).getHostAddress() + "/" + prefix, mask)
              .addresses();

      assertThat(plan.slots()).isEqualTo(1 << (mask - prefix));
      for (int slot = 0; slot < plan.slots(); slot++) {
        assertThat(plan.podRanges(slot).get(0))
            .hasToString(
                InetAddresses.fromInteger((int) (first + ((long) slot << (32 - mask))))
                        .getHostAddress()
                    + "/"
                    + mask);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(TrafficMode.class)
  void podsBeyondTheRangeWaitSayWhyAndGetAFreedAddress(TrafficMode traffic) {
    fixture.start(fixture.config(1, FleetFixture.ranges("10.0.0.0/24", 29).withTraffic(traffic)));
    IntStream.range(0, 10).forEach(i -> fixture.create(pod("p-" + i, 0)));
    fixture.pass(30);

    String[] usable =
        IntStream.rangeClosed(1, 6).mapToObj(i -> "10.0.0." + i).toArray(String[]::new);
    assertThat(fixture.podIps()).containsExactlyInAnyOrder(usable);
    assertThat(fixture.pods())
        .filteredOn(pod -> !Pods.ready(pod))
        .hasSize(4)
        .allSatisfy(
            pod -> {
              assertThat(pod.getStatus().getPhase()).isEqualTo("Pending");
              assertThat(fixture.events(pod.getMetadata().getName()))
                  .extracting(Event::getMessage)
                  .containsExactly(
                      "Failed to create pod sandbox: no IP addresses available in range set: 10.0.0.0/29");
            });

    fixture.delete(
        Kinds.POD,
        fixture.pods().stream()
            .filter(Pods::ready)
            .findFirst()
            .orElseThrow()
            .getMetadata()
            .getName());
    fixture.pass(20);

    assertThat(fixture.pods()).hasSize(9);
    assertThat(fixture.podIps()).containsExactlyInAnyOrder(usable);
  }

  @Test
  void addressIsNotReusedWhileItsPodIsStillStopping() {
    fixture.start(fixture.config(1, FleetFixture.ranges("10.0.0.0/24", 30)));
    fixture.create(pod("slow", 0, "stop-delay=25s"));
    fixture.create(pod("other", 0));
    fixture.pass(5);
    fixture.delete(Kinds.POD, "slow");
    fixture.create(pod("next", 0));
    fixture.pass(24);
    assertThat(fixture.status("next").getPodIP()).isEmpty();

    fixture.pass(20);

    assertThat(fixture.status("next").getPodIP()).isEqualTo("10.0.0.1");
  }

  @Test
  void hollowNodesKeepClearOfARealNodesAddressAndRange() {
    fixture.create(
        Kinds.NODE,
        """
        metadata: {name: real}
        spec: {podCIDR: 10.0.2.0/23, taints: [{key: control-plane, effect: NoSchedule}]}
        status: {addresses: [{type: InternalIP, address: 127.64.0.1}, {type: Hostname, address: real}]}
        """);

    fixture.start(fixture.config(3, FleetFixture.ranges("10.0.0.0/16", 24)));

    assertThat(IntStream.range(0, 3).mapToObj(fixture::nodeObject))
        .extracting(
            node -> node.getSpec().getPodCIDR(),
            node -> node.getStatus().getAddresses(0).getAddress())
        .containsExactly(
            tuple("10.0.1.0/24", "127.64.0.2"),
            tuple("10.0.4.0/24", "127.64.0.5"),
            tuple("10.0.5.0/24", "127.64.0.6"));
  }

  @Test
  void shardsThatStartAtDifferentTimesShareNoAddress() {
    for (int shard : List.of(2, 0, 1)) {
      assertThat(
              fixture
                  .start(fixture.config(9, FleetOptions.DEFAULT.withShard(new Shard(shard, 3))))
                  .names("hollow-node"))
          .containsExactly(node(shard), node(shard + 3), node(shard + 6));
    }
    IntStream.range(0, 9).forEach(i -> fixture.create(pod("p-" + i, i)));
    fixture.pass(5);

    assertThat(fixture.podIps())
        .isEqualTo(IntStream.range(0, 9).mapToObj(i -> "240.0." + i + ".1").toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      fd00::/48             | 64 | fd00:0:0:1::1
      10.0.0.0/16,fd00::/48 | 24 | 10.0.1.1,fd00:0:0:1::1
      fd00::/48,10.0.0.0/16 | 24 | fd00:0:0:1::1,10.0.1.1
      """)
  void podGetsAnAddressOfEachFamily(String ranges, int mask, String addresses) {
    fixture.start(fixture.config(2, FleetFixture.ranges(ranges, mask)));
    fixture.create(pod("p", 1));
    fixture.pass(5);

    assertThat(fixture.status("p").getPodIPsList().stream().map(PodIP::getIp).collect(joining(",")))
        .isEqualTo(addresses);
  }

  @Test
  void sharedPodIpGivesAllPodsOneAddress() {
    AddressPlan usual = AddressPlan.DEFAULT;
    fixture.start(
        fixture.config(
            2,
            FleetOptions.DEFAULT.withAddresses(
                new AddressPlan(
                    usual.podRanges(), usual.maskSize(), false, usual.nodeRange(), true))));
    IntStream.range(0, 4).forEach(i -> fixture.create(pod("p-" + i, i % 2)));
    fixture.pass(5);

    assertThat(fixture.podIps()).hasSize(4).containsOnly("240.0.0.1");
  }

  @Test
  void tooManyNodesForTheRangeAreRefusedWithTheRemedy() {
    Fleet.check(fixture.config(4, FleetFixture.ranges("10.0.0.0/22", 24)));

    assertThatThrownBy(() -> Fleet.check(fixture.config(5, FleetFixture.ranges("10.0.0.0/22", 24))))
        .isInstanceOf(BadInput.class)
        .hasMessage(
            "5 nodes need addresses, but --cluster-cidr 10.0.0.0/22 has room for 4: widen it, or raise --node-cidr-mask-size");
  }

  @Test
  void hostNetworkPodsLeaveTheLoopbackAddressOnceAServiceSelectsOne() {
    Fleet fleet = fixture.start(2);
    Pod.Builder early = FleetFixture.with(FleetFixture.pod("early", 0), "hostNetwork: true");
    early.getMetadataBuilder().putLabels("app", "exporter");
    fixture.create(early);
    fixture.create(FleetFixture.pod("plain", 0));
    fixture.pass(5);
    assertThat(fixture.status("early").getPodIP()).isEqualTo("127.64.0.1");

    fixture.create(
        Kinds.SERVICE,
        "{metadata: {name: s, namespace: default}, spec: {selector: {app: exporter}, ports: [{port: 80}]}}");
    fixture.pass(5);
    fixture.finish(fleet.restart(List.of(FleetFixture.node(1))));
    fixture.create(FleetFixture.with(FleetFixture.pod("late", 1), "hostNetwork: true"));
    fixture.pass(5);

    assertThat(fixture.podIps()).containsExactlyInAnyOrder("240.0.0.0", "240.0.0.1", "240.0.1.0");
  }
}
