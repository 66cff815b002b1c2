package io.hollowmark.client.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Trust;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KubeconfigWriterTest {
  private static final Trust TRUST = CertificateAuthority.create().trust();
  private static final String THEIRS =
      """
      # Ask before you use production.
      apiVersion: v1
      kind: Config
      current-context: prod # for now
      clusters:
        # The big one
        - name: prod
          cluster: &shared {server: "https://127.0.0.1:1", future-key: 1.10}
        - name: again
          cluster: *shared
      users:
      - name: me
        user:
          token: 0123
          # token: the-old-one
      contexts:
      - {name: prod, context: {cluster: prod, user: me}}
      # The end
      """;

  @TempDir Path folder;

  @Test
  void keepsEverythingElseAndReplacesOnlyItsOwnEntry() throws IOException {
    Path file = Files.writeString(folder.resolve("config"), THEIRS);

    assertThat(KubeconfigWriter.merge(file, access(2)))
        .isEqualTo(new KubeconfigWriter.Switch("prod", "hollowmark"));
    KubeconfigWriter.merge(file, access(3));

    assertThat(Kubeconfig.read(file, null).server().getPort()).isEqualTo(3);
    assertThat(Kubeconfig.read(file, "prod").credentials()).isEqualTo(Credentials.ofToken("0123"));
    assertThat(names(file, "clusters")).containsExactly("hollowmark", "prod", "again");
    assertThat(Files.readString(file).replaceAll(" *- \\{\"name\":\"hollowmark.*\n", ""))
        .isEqualTo(THEIRS.replace("prod # for", "\"hollowmark\" # for"));
    assertThat(Files.getPosixFilePermissions(file))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(folder.toFile().list()).containsExactly("config");
  }

  @Test
  void ownEntryIsReplacedAlsoAfterKubectlHasRewrittenIt() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("config"),
            """
    users:
    - name: hollowmark
      user:
        extensions:
        - extension:
            id: elsewhere
          name: hollowmark.io/holder
        token: old
    # Mine, \ud83d\ude00
    - name: me
    """);

    KubeconfigWriter.merge(file, access(2));

    assertThat(names(file, "users")).containsExactly("hollowmark", "me");
    assertThat(file).content().contains("# Mine").doesNotContain("token: old");
  }

  @Test
  void usersOwnEntryOfOurNameStays() throws IOException {
    Path file = Files.writeString(folder.resolve("config"), THEIRS.replace("prod", "hollowmark"));

    assertThat(KubeconfigWriter.merge(file, access(2)).after()).isEqualTo("hollowmark-2");
    assertThat(Kubeconfig.read(file, "hollowmark").server().getPort()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "# nothing yet",
        "---\n",
        "{}",
        "\ufeffkind: Config\r\nclusters: null # none\r\nusers: [] # none\r\ncontexts:\r\n",
        "---\nkind: Config\nusers: # mine\n- name: a\n  user: {} # empty\n---\n",
        "kind: Config\nusers: [ # mine\n  {name: a, user: {}}, # first\n]\n",
        "{\n  \"kind\": \"Config\",\n  \"users\": [{\"name\": \"a\", \"user\": {}}]\n}"
      })
  void takesFilesAsPeopleSaveThem(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("config"), text);

    KubeconfigWriter.merge(file, access(2));

    assertThat(Kubeconfig.read(file, null).server().getPort()).isEqualTo(2);
    assertThat(names(file, "users")).hasSize(text.contains("name") ? 2 : 1);
  }

  @Test
  void takesWhatPowerShellSaves() throws IOException {
    Path file = Files.writeString(folder.resolve("config"), THEIRS, UTF_16);

    KubeconfigWriter.merge(file, access(2));

    assertThat(names(file, "contexts")).containsExactly("hollowmark", "prod");
  }

  @Test
  void symbolicLinkStaysOneWhetherOrNotItsFileExists() throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("config"), Path.of("real"));

    for (int port : List.of(2, 3)) {
      KubeconfigWriter.merge(link, access(port));

      assertThat(link).isSymbolicLink();
      assertThat(Kubeconfig.read(folder.resolve("real"), null).server().getPort()).isEqualTo(port);
    }
  }

  @Test
  void readsTheFileOnlyOnceKubectlHasLetGoOfIt() throws Exception {
    Path file = folder.resolve("config");
    Path lock = Files.createFile(folder.resolve("config.lock"));
    CompletableFuture<Void> merged = new CompletableFuture<>();
    Thread writer =
        new Thread(
            () -> {
              KubeconfigWriter.merge(file, access(2));
              merged.complete(null);
            });
    writer.start();
    while (writer.isAlive() && writer.getState() != Thread.State.TIMED_WAITING) {
      Thread.onSpinWait();
    }

    Files.writeString(file, THEIRS);
    Files.delete(lock);
    writer.join();

    assertThat(merged).isCompleted();
    assertThat(names(file, "contexts")).containsExactly("hollowmark", "prod");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3cret",
        "apiVersion: v1\nkind: Pod\n",
        "notes: s3cret",
        "users: s3cret",
        "users: [s3cret]",
        "users: [{name: me, user: token:s3cret}]",
        "users: [{name: me, user: {token: \"s3cret}}]",
        "users: [{name: me, user: {token: *s3cret}}]",
        "users: [{name: me, user: {token: !!s3cret x}}]",
        "users: [{name: me, user: {token: !s3cret!a x}}]",
        "users: [{name: me, user: {token: !!int s3cret}}]",
        "kind: Config\n---\nkind: Config"
      })
  void fileThatIsNoKubeconfigIsLeftAloneAndNeverQuoted(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("config"), text);

    assertThatThrownBy(() -> KubeconfigWriter.merge(file, access(2)))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith(file + ":")
        .extracting(Throwables::getStackTraceAsString)
        .asString()
        .doesNotContain("s3cret");
    assertThat(file).hasContent(text);
    assertThat(folder.toFile().list()).containsExactly("config");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "token: 0123|token:s3cret",
        "token: 0123|token: \"s3cret\\nmore\"",
        "- name: me|- name: me\n    s3cret",
        "\"https://127.0.0.1:1\"|https://127.0.0.1:1 s3cret",
        "user: me}|user: me s3cret}"
      })
  void errorOnReadingNeverQuotesAToken(String edit) throws IOException {
    String[] sides = edit.split("\\|", -1);
    Path file = Files.writeString(folder.resolve("config"), THEIRS.replace(sides[0], sides[1]));

    assertThatThrownBy(() -> Kubeconfig.read(file, null))
        .isInstanceOf(BadInput.class)
        .hasMessageNotContaining("s3cret");
  }

  @Test
  void passwordInTheServersAddressIsDropped() throws IOException {
    Path file = Files.writeString(folder.resolve("config"), THEIRS.replace("//", "//me:s3cret@"));

    assertThat(Kubeconfig.read(file, null).server()).hasToString("https://127.0.0.1:1");
  }

  private static ClusterAccess access(int port) {
    return ClusterAccess.of(
        URI.create("https://127.0.0.1:" + port), TRUST, Credentials.ofToken("t"));
  }

  private static List<String> names(Path file, String list) {
    return YamlFile.read(file).get(list).list().stream()
        .map(item -> item.get("name").text())
        .toList();
  }
}
