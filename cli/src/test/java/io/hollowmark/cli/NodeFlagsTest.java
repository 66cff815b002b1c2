package io.hollowmark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.node.NodeSyntax;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class NodeFlagsTest {
  @Test
  void flagsShapeEachNode() {
    NodePool pool =
        parse(
                "--name-prefix=big",
                "--cpu=500m",
                "--max-pods=7",
                "--extended-resources=nvidia.com/gpu=8",
                "--node-labels=a=b, c=",
                "--node-labels=d=e",
                "--node-status-report-frequency=1m30s")
            .pools(3)
            .get(0);

    assertThat(pool)
        .extracting(NodePool::prefix, NodePool::count, NodePool::statusReportFrequency)
        .containsExactly("big", 3, Duration.ofSeconds(90));
    assertThat(pool.capacity())
        .isEqualTo(pool.allocatable())
        .isEqualTo(
            Maps.transformValues(
                Map.of("cpu", "500m", "memory", "256Gi", "pods", "7", "nvidia.com/gpu", "8"),
                Quantities::parse));
    assertThat(pool.labels()).isEqualTo(Map.of("a", "b", "c", "", "d", "e"));
  }

  @Test
  void noFlagsGiveTheDefaults() {
    assertThat(parse().options()).isEqualTo(FleetOptions.DEFAULT);
  }

  @Test
  void explicitTaintsReplaceThatOfAllowRealNodesEvenIfEmpty() {
    assertThat(taints("--allow-real-nodes"))
        .containsExactly(NodeSyntax.taint("hollowmark.io/node=true:NoSchedule"));
    assertThat(taints("--allow-real-nodes", "--register-with-taints=a:NoExecute"))
        .containsExactly(NodeSyntax.taint("a:NoExecute"));
    assertThat(taints("--allow-real-nodes", "--register-with-taints=")).isEmpty();
  }

  @Test
  void poolFileSavedOnWindowsReadsLikeAnyOther(@TempDir Path folder) throws IOException {
    String pools = "pools:\n  - name: small\n    count: 2\n";
    Path clean = Files.writeString(folder.resolve("clean.yaml"), pools);
    Path windows =
        Files.writeString(folder.resolve("windows.yaml"), "\uFEFF" + pools.replace("\n", "\r\n"));

    assertThat(parse("--config=" + windows, "--cpu=4").pools(0))
        .isEqualTo(parse("--config=" + clean, "--cpu=4").pools(0))
        .isEqualTo(parse("--name-prefix=small", "--cpu=4").pools(2));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      --cluster-cidr=10.0.0.1/16                         | --cluster-cidr: 10.0.0.1/16 is not the start of its range: write 10.0.0.0/16
      --cluster-cidr=10.0.0.0/16,10.1.0.0/16             | an IPv4 and an IPv6 range
      --cluster-cidr=10.0.0.0/25                         | --node-cidr-mask-size
      --cluster-cidr=10.0.0.0/8 --node-ip-range=10.1.0.0/16 | overlaps
      --cpu=many                                         | --cpu
      --memory=-1Gi                                      | cannot have
      --max-pods=1.5                                     | whole number
      --node-labels=team                                 | KEY=VALUE
      --register-with-taints=a=b                         | key=value:Effect
      --register-with-taints=a=b:NoSchedule,a=c:NoSchedule | twice
      --name-prefix=My_Node                              | lower-case
      --kubelet-version=1.34                             | v1.34.3
      --node-status-report-frequency=10ms                | at most once a second
      --shard=2/2                                        | I/N
      --ca-cert=ca.crt                                   | go together
      --traffic=lean --node-identity=impersonate         | takes no node identity
      """)
  void mistakeIsNamed(String flags, String cause) {
    assertThatThrownBy(() -> parse(flags.split(" ")).options())
        .isInstanceOf(BadInput.class)
        .hasMessageContaining(cause);
  }

  private static List<Taint> taints(String... flags) {
    return parse(flags).options().template().taints();
  }

  private static NodeFlags parse(String... words) {
    NodeFlags flags = new NodeFlags();
    new CommandLine(flags).setCaseInsensitiveEnumValuesAllowed(true).parseArgs(words);
    return flags;
  }
}
