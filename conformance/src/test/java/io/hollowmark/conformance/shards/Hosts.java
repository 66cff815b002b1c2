package io.hollowmark.conformance.shards;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hollowmark.runtime.Teardown;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Network namespaces that stand for machines: a hub, and hosts that are each wired to it alone. The
 * machine's own network is not touched.
 */
final class Hosts implements AutoCloseable {
  static final String HUB_ADDRESS = "10.213.0.1";

  private final String prefix = "hollowmark-" + ProcessHandle.current().pid() + "-";
  private final Teardown teardown = new Teardown();

  /** Skips the test where namespaces cannot be made. */
  Hosts(int count) {
    Program.Result made = Program.run(Outside.program("ip"), "netns", "add", prefix + "hub");
    assumeTrue(made.code() == 0, "network namespaces cannot be made here: " + made.err());
    teardown.add(() -> Program.run("ip", "netns", "delete", prefix + "hub"));
    teardown.unlessItFails(
        () -> {
          ip("hub", "link set lo up");
          ip("hub", "link add switch type bridge");
          ip("hub", "address add " + HUB_ADDRESS + "/24 dev switch");
          ip("hub", "link set switch up");
          IntStream.range(0, count).forEach(this::add);
          return this;
        });
  }

  /** The words that run a program on {@code hub} or {@code hostN}. */
  List<String> on(String machine) {
    return List.of("ip", "netns", "exec", prefix + machine);
  }

  /** Packets are dropped without a word to either side. */
  void cutOff(int host) {
    ip("hub", "link set host" + host + " nomaster");
  }

  void reconnect(int host) {
    ip("hub", "link set host" + host + " master switch up");
  }

  @Override
  public void close() {
    teardown.close();
  }

  private void add(int number) {
    String host = "host" + number;
    Program.run("ip", "netns", "add", prefix + host).succeeded();
    teardown.add(() -> Program.run("ip", "netns", "delete", prefix + host));
    ip("hub", "link add " + host + " type veth peer name uplink netns " + prefix + host);
    ip(host, "address add 10.213.0." + (10 + number) + "/24 dev uplink");
    ip(host, "link set uplink up");
    ip(host, "link set lo up");
    reconnect(number);
  }

  private void ip(String machine, String command) {
    Program.run("ip", "-n", prefix + machine, List.of(command.split(" ", -1))).succeeded();
  }
}
