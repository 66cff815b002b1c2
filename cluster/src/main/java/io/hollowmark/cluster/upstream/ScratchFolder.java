package io.hollowmark.cluster.upstream;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.CannotRun;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A private temporary folder, which closing removes. It holds keys, so a shell removes it if this
 * process is killed; and if that shell is killed too, the next process to make one does.
 */
public final class ScratchFolder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ScratchFolder.class);
  private static final String PREFIX = "hollowmark-";
  private static final String HOLDER = ".holder";

  /** Its input ends when this process does. A dying child may still write during the first pass. */
  private static final String REMOVER =
      "trap '' HUP INT TERM; read _; rm -rf -- \"$1\"; sleep 1; rm -rf -- \"$1\"";

  private final Path path;
  private final Process remover;

  private ScratchFolder(Path path, Process remover) {
    this.path = path;
    this.remover = remover;
  }

  public static ScratchFolder create() {
    try {
      Path path = Files.createTempDirectory(PREFIX).toAbsolutePath();
      Files.writeString(path.resolve(HOLDER), HolderIdentity.create().id());
      removeAbandonedBeside(path);
      return new ScratchFolder(
          path,
          new ProcessBuilder("/bin/sh", "-c", REMOVER, "sh", path.toString())
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start());
    } catch (IOException e) {
      throw new CannotRun("cannot make a temporary folder: " + e.getMessage(), e);
    }
  }

  public Path path() {
    return path;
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
      LOG.warn("cannot remove {}: {}", path, e.getMessage());
    }
    remover.destroyForcibly().onExit().join();
  }

  private static void removeAbandonedBeside(Path own) {
    try (DirectoryStream<Path> folders = Files.newDirectoryStream(own.getParent(), PREFIX + "*")) {
      for (Path folder : folders) {
        if (Files.isRegularFile(folder.resolve(HOLDER))
            && Files.getOwner(folder, NOFOLLOW_LINKS).equals(Files.getOwner(own))
            && new HolderIdentity(Files.readString(folder.resolve(HOLDER))).state()
                == HolderIdentity.State.ENDED) {
          MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
      }
    } catch (IOException e) {
      LOG.debug("another process may be removing the same folder", e);
    }
  }
}
