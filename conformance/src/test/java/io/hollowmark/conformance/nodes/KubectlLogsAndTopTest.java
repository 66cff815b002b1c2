package io.hollowmark.conformance.nodes;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** kubectl, through either API server, down to a hollow node. */
class KubectlLogsAndTopTest {
  @TempDir Path folder;
  @AutoClose private final Teardown teardown = new Teardown();

  @Test
  void onASpedUpCluster() {
    up("--speed", "20");

    assertThat(kubectl("logs web").succeeded()).isEqualTo("Started from image app\n");
    kubectl(
            "annotate pod web",
            "hollowmark.io/exec=[{command: 'cat /etc/*', stdout: out, stderr: err, exitCode: 3}, {command: 'true'}]")
        .succeeded();
    assertThat(kubectl("exec web -- cat /etc/os/release"))
        .isEqualTo(new Program.Result(3, "out", "errcommand terminated with exit code 3\n"));
    assertThat(kubectl("exec web -- true").succeeded()).isEmpty();
    assertThat(kubectl("top pods --no-headers").succeeded()).matches("web +250m +1Mi\\s*");
    assertThat(kubectl("top nodes --no-headers").succeeded())
        .matches("hollow-node-0 +251m +0% +2Mi +0%\\s*");
    assertThat(kubectl("exec web -- ls").err()).contains("a hollow node runs no processes");
    followUntilDeleted();
  }

  @Test
  @Tag("full")
  void throughUpstreamsServer() {
    Outside.needsUpstream();
    int port = FreePorts.next();
    up(
        "--control-plane",
        "upstream",
        "--node-ip-range",
        "127.0.0.0/24",
        "--kubelet-port",
        Integer.toString(port));

    assertThat(kubectl("logs web --tail=1").succeeded()).isEqualTo("Started from image app\n");
    assertThat(kubectl("logs web --previous").err())
        .contains("previous terminated container \"web\" in pod \"web\" not found");

    assertThat(kubectl("exec web -- ls").err()).contains("a hollow node runs no processes");
    followUntilDeleted();
  }

  private void up(String... flags) {
    Outside.program("kubectl");
    Program up =
        teardown.add(
            Program.start(
                Program.hollow(),
                "up",
                "--nodes=1",
                "--write-kubeconfig",
                folder.resolve("kubeconfig"),
                List.of(flags)));
    teardown.add(up::stop);
    Awaitility.await()
        .atMost(Duration.ofMinutes(4))
        .until(() -> up.err().contains("The cluster is ready") || !up.handle().isAlive());
    assertThat(up.err()).contains("The cluster is ready");
    // Upstream's controllers make the account a while after they start.
    kubectl("wait --for=create serviceaccount/default --timeout=2m").succeeded();
    kubectl("run web --image=app --annotations=hollowmark.io/cpu=250m").succeeded();
    kubectl("wait --for=condition=Ready pod/web --timeout=2m").succeeded();
  }

  private void followUntilDeleted() {
    Program follower = teardown.add(Program.start(command("logs -f web")));
    Awaitility.await().atMost(Duration.ofMinutes(1)).until(() -> !follower.out().isEmpty());
    kubectl("delete pod web").succeeded();
    assertThat(follower.end().succeeded())
        .isEqualTo("Started from image app\nReceived SIGTERM\nExited with code 0\n");
  }

  private Program.Result kubectl(String words, String... more) {
    return Program.run(command(words), List.of(more));
  }

  private List<Object> command(String words) {
    return ImmutableList.builder()
        .add(
            Outside.program("kubectl"),
            "--kubeconfig=" + folder.resolve("kubeconfig"),
            "--cache-dir=" + folder.resolve("cache"))
        .addAll(Splitter.on(' ').split(words))
        .build();
  }
}
