package io.hollowmark.kube.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.pki.Identity;
import io.hollowmark.kube.pki.Pem;
import io.hollowmark.kube.wire.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Writes files that hold credentials. Each appears whole, and only its owner can read it. */
public final class PrivateFiles {
  private PrivateFiles() {}

  /** Writes a kubeconfig that needs no other file. */
  public static void writeKubeconfig(Path file, ClusterAccess access) {
    ObjectNode cluster = Json.object().put("server", access.server().toString());
    cluster.put("certificate-authority-data", requireNonNull(access.trust()).pem().getBytes(UTF_8));
    Credentials credentials = access.credentials().current().join();
    ObjectNode user = Json.object();
    if (credentials.token() != null) {
      user.put("token", credentials.token());
    }
    Identity identity = credentials.identity();
    if (identity != null) {
      user.put("client-certificate-data", Pem.of(identity.certificate()).getBytes(UTF_8))
          .put("client-key-data", Pem.of(identity.key()).getBytes(UTF_8));
    }
    write(
        file,
        """
        apiVersion: v1
        kind: Config
        current-context: hollowmark
        contexts:
        - name: hollowmark
          context: {cluster: hollowmark, user: hollowmark}
        clusters:
        - name: hollowmark
          cluster: %s
        users:
        - name: hollowmark
          user: %s
        """
            .formatted(cluster, user));
  }

  public static void write(Path file, String text) {
    try {
      Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), ".hollow", null);
      try {
        Files.move(Files.writeString(draft, text), file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw BadInput.of(file, e);
    }
  }
}
