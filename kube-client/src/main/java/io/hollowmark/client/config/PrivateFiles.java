package io.hollowmark.client.config;

import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import io.hollowmark.kube.failure.BadInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Writes files that hold credentials. Each appears whole, and only its owner can read it. */
public final class PrivateFiles {
  /** Linux's limit. */
  private static final int MOST_LINKS = 40;

  private PrivateFiles() {}

  /**
   * Writes a kubeconfig of our own, in place of whatever was there. A file that the user names goes
   * through {@link KubeconfigWriter}.
   */
  public static void writeKubeconfig(Path file, ClusterAccess access) {
    write(file, KubeconfigWriter.alone(access));
  }

  /** A symbolic link stays one, and a file that exists keeps its owner. */
  public static void write(Path file, String text) {
    try {
      Path target = target(file);
      Path draft = Files.createTempFile(target.getParent(), ".hollow", null);
      try {
        Files.writeString(draft, text, WRITE, DSYNC);
        if (Files.exists(target)) {
          Files.setOwner(draft, Files.getOwner(target));
        }
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(draft);
      }
    } catch (IOException e) {
      throw BadInput.of(file, e);
    }
  }

  /** Where the path leads, which need not exist yet. */
  static Path target(Path file) throws IOException {
    Path target = file.toAbsolutePath();
    for (int links = 0; Files.isSymbolicLink(target); links++) {
      if (links == MOST_LINKS) {
        throw new IOException("too many symbolic links");
      }
      target = target.resolveSibling(Files.readSymbolicLink(target));
    }
    return target;
  }
}
