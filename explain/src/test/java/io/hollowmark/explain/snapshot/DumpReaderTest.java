package io.hollowmark.explain.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DumpReaderTest {
  private static final String NODE =
      "{\"apiVersion\": \"v1\", \"kind\": \"Node\", \"metadata\": {\"name\": \"%s\"}}\n";
  private static final String WARNING =
      "Warning: v1 Endpoints is deprecated in v1.33+; use: discovery.k8s.io/v1 EndpointSlice\n";

  @TempDir Path folder;

  @Test
  void kubectlsWarningsAreSkippedWhereverTheyStand() throws IOException {
    String klog = "E0601 12:00:00.000001   17 memcache.go:287] couldn't get resource list\n";

    assertThat(
            nodesOf(
                Files.writeString(
                    folder.resolve("dump"),
                    WARNING + klog + NODE.formatted("a") + WARNING + NODE.formatted("b"))))
        .containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(strings = {NODE, "apiVersion: v1\nkind: Node\n"})
  void kubectlsErrorIsQuoted(String document) throws IOException {
    Path dump =
        Files.writeString(
            folder.resolve("dump"),
            document + "Error from server (Forbidden): pods is forbidden\n");

    assertThatThrownBy(() -> nodesOf(dump))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll("kubectl failed", "pods is forbidden");
  }

  @Test
  void gzipIsReadAloneAndInAFolderUnlessItIsCutShort() throws IOException {
    Path dump = Files.write(folder.resolve("nodes.json.gz"), gzip(NODE.formatted("a")));
    assertThat(nodesOf(dump)).containsExactly("a");
    assertThat(nodesOf(folder)).containsExactly("a");

    Files.write(dump, Arrays.copyOf(gzip(NODE.formatted("a")), 30));
    assertThatThrownBy(() -> nodesOf(dump))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("cut short");
  }

  @Test
  void pipeIsRead() throws Exception {
    Path pipe = folder.resolve("pipe");
    Path source = Files.write(folder.resolve("source"), gzip(NODE.formatted("a")));
    assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor()).isZero();
    Process writer = new ProcessBuilder("cp", source.toString(), pipe.toString()).start();
    try {
      assertThat(nodesOf(pipe)).containsExactly("a");
    } finally {
      writer.destroy();
    }
  }

  @Test
  void dashIsStandardInput() {
    InputStream before = System.in;
    System.setIn(new ByteArrayInputStream(NODE.formatted("a").getBytes(UTF_8)));
    try {
      assertThat(nodesOf(Path.of("-"))).containsExactly("a");
    } finally {
      System.setIn(before);
    }
  }

  private static byte[] gzip(String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  private static List<String> nodesOf(Path dump) {
    return DumpReader.read(dump, Snapshot.KINDS).all(Kinds.NODE).stream()
        .map(ObjectMetas::key)
        .toList();
  }
}
