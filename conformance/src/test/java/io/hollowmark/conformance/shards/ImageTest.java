package io.hollowmark.conformance.shards;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.KubeconfigWriter;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.FreePorts;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Builds the image, and runs what it holds as the chart does: with its arguments, as its user, and
 * with only /tmp to write in.
 */
@Tag("full")
class ImageTest {
  /**
   * What a container runtime does, in namespaces of its own. The network stays the machine's
   * loopback.
   */
  private static final String RUNTIME =
      """
      root=$1; user=$2; shift 2
      mount --bind -o ro "$root" "$root"
      mount -t proc proc "$root/proc"
      mount --rbind /dev "$root/dev"
      mount -t tmpfs tmp "$root/tmp"
      exec unshare --map-user="$user" --map-group="$user" --root="$root" --wd=/tmp "$@"
      """;

  private static final List<String> NAMESPACES =
      List.of("unshare", "--map-root-user", "--mount", "--pid", "--kill-child");

  @TempDir Path folder;
  @AutoClose private final Teardown teardown = new Teardown();

  @Test
  void shardOfTheChartRegistersItsNodesFromTheImage() throws IOException {
    Outside.program("unshare");
    Program.Result allowed = Program.run(NAMESPACES, "--mount-proc", "true");
    assumeTrue(allowed.code() == 0, "namespaces cannot be made here: " + allowed.err());
    Path layout = Files.createDirectory(folder.resolve("layout"));
    Program.run(
            "env",
            "JAVA_HOME=" + System.getProperty("java.home"),
            Outside.root().resolve("scripts/image"),
            folder.resolve("image.tar"),
            release())
        .succeeded();
    Program.run("tar", "-xf", folder.resolve("image.tar"), "-C", layout).succeeded();
    Path root = Files.createDirectory(folder.resolve("root"));
    JsonNode config = unpack(layout, root);

    Environment environment = teardown.add(new RealEnvironment());
    ClusterAccess server =
        teardown
            .add(
                ApiServer.start(
                    environment,
                    new ApiServer.Config(Listening.LOOPBACK, CertificateAuthority.create())))
            .admin();
    KubeconfigWriter.merge(
        Files.createDirectory(root.resolve("etc/hollowmark")).resolve("kubeconfig"), server);
    int port = FreePorts.next();
    List<String> arguments =
        chartArguments().stream()
            .map(
                word ->
                    word.replace("$(SHARD)", "1")
                        .replace("9090", "" + port)
                        .replace("0.0.0.0", "127.0.0.1"))
            .toList();
    Program shard =
        teardown.add(
            Program.start(
                NAMESPACES,
                "sh",
                "-ec",
                RUNTIME,
                "sh",
                root,
                config.path("User").asText().replaceFirst(":.*", ""),
                "/bin/sh",
                "-c",
                "unset JAVA_HOME JAVA_OPTS; export "
                    + String.join(" ", texts(config.path("Env")))
                    + "; exec \"$@\"",
                "sh",
                texts(config.path("Entrypoint")),
                arguments));

    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(
            () ->
                !shard.handle().isAlive()
                    || ((HttpURLConnection)
                                URI.create("http://127.0.0.1:" + port + "/readyz")
                                    .toURL()
                                    .openConnection())
                            .getResponseCode()
                        == 200);
    ApiClient client = ApiClient.connect(environment, server, "test");
    assertThat(client.loop().await(() -> client.list(Kinds.NODE, Query.ALL)))
        .as(shard::err)
        .extracting(ObjectMetas::key)
        .containsExactly("hollow-node-1", "hollow-node-3");
    assertThat(
            shard
                .handle()
                .descendants()
                .map(process -> Path.of("/proc/" + process.pid() + "/maps"))
                .map(maps -> org.assertj.core.api.Assertions.contentOf(maps.toFile()))
                .collect(joining()))
        .as("the native libraries that it has loaded")
        .contains("netty_tcnative", "netty_transport_native_epoll");
  }

  /** Returns how the image is to be run. Each blob must be what its descriptor says. */
  private static JsonNode unpack(Path layout, Path root) throws IOException {
    JsonNode manifest =
        Json.parse(
            Files.readString(
                blob(
                    layout,
                    Json.parse(Files.readString(layout.resolve("index.json")))
                        .at("/manifests/0"))));
    JsonNode config = Json.parse(Files.readString(blob(layout, manifest.get("config"))));
    List<String> contents = new ArrayList<>();
    for (JsonNode layer : manifest.get("layers")) {
      Path file = blob(layout, layer);
      try (InputStream tar = new GZIPInputStream(Files.newInputStream(file))) {
        contents.add("sha256:" + Hashing.sha256().hashBytes(tar.readAllBytes()));
      }
      Program.run("tar", "-xzf", file, "-C", root).succeeded();
    }
    assertThat(texts(config.at("/rootfs/diff_ids"))).isEqualTo(contents);
    return config.get("config");
  }

  private static Path blob(Path layout, JsonNode descriptor) throws IOException {
    Path file =
        layout.resolve("blobs").resolve(descriptor.get("digest").asText().replace(':', '/'));
    assertThat(file)
        .hasSize(descriptor.get("size").asLong())
        .hasDigest("SHA-256", file.getFileName().toString());
    return file;
  }

  private static List<String> chartArguments() {
    String rendered =
        Program.run(
                Outside.program("helm"),
                "template",
                Outside.root().resolve("deploy/chart"),
                "--set",
                "nodes=4,shards=2")
            .succeeded();
    return texts(
        YamlFile.parse("chart", rendered).toJson().at("/spec/template/spec/containers/0/args"));
  }

  /**
   * A release's folder, made of the test's class path, since the tests run before any jar is
   * packed.
   */
  private Path release() throws IOException {
    Path release = folder.resolve("release");
    Program.run("cp", "-R", Outside.root().resolve("cli/src/dist"), release).succeeded();
    Path lib = Files.createDirectory(release.resolve("lib"));
    List<String> classPath = new ArrayList<>();
    for (String entry :
        Splitter.on(File.pathSeparatorChar)
            .omitEmptyStrings()
            .split(System.getProperty("java.class.path"))) {
      Path source = Path.of(entry);
      if (Files.exists(source)) {
        String name =
            Files.isDirectory(source)
                ? "classes-" + classPath.size()
                : source.getFileName().toString();
        Program.run("cp", "-RL", source, lib.resolve(name)).succeeded();
        classPath.add("lib/" + name + (Files.isDirectory(source) ? "/" : ""));
      }
    }
    Manifest manifest = new Manifest();
    Map.of(
            Attributes.Name.MANIFEST_VERSION,
            "1.0",
            Attributes.Name.MAIN_CLASS,
            "io.hollowmark.cli.Hollow",
            Attributes.Name.CLASS_PATH,
            String.join(" ", classPath))
        .forEach(manifest.getMainAttributes()::put);
    new JarOutputStream(Files.newOutputStream(release.resolve("hollow.jar")), manifest).close();
    return release;
  }

  private static List<String> texts(JsonNode list) {
    return list.valueStream().map(JsonNode::asText).toList();
  }
}
