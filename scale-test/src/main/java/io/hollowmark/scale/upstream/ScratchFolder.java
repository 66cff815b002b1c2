package io.hollowmark.scale.upstream;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.PrivateFiles;
import io.hollowmark.kube.failure.CannotRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** A private temporary folder, which closing removes. */
public record ScratchFolder(Path path) implements AutoCloseable {
  public static ScratchFolder create() {
    try {
      return new ScratchFolder(Files.createTempDirectory("hollowmark-"));
    } catch (IOException e) {
      throw new CannotRun("cannot make a temporary folder: " + e.getMessage(), e);
    }
  }

  /** Writes a file that only its owner can read. */
  public Path write(String name, String text) {
    PrivateFiles.write(path.resolve(name), text);
    return path.resolve(name);
  }

  public Path kubeconfig(String name, ClusterAccess access) {
    PrivateFiles.writeKubeconfig(path.resolve(name), access);
    return path.resolve(name);
  }

  @Override
  public void close() {
    try {
      MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
    } catch (IOException e) {
      LoggerFactory.getLogger(ScratchFolder.class)
          .warn("cannot remove {}: {}", path, e.getMessage());
    }
  }
}
