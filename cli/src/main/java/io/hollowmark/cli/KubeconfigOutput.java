package io.hollowmark.cli;

import static java.util.Objects.requireNonNull;

import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.config.PrivateFiles;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.scale.upstream.ScratchFolder;
import io.hollowmark.scale.upstream.Teardown;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Tells users how to reach a server that a command has started. */
final class KubeconfigOutput {
  @Option(
      names = "--write-kubeconfig",
      paramLabel = "FILE",
      description =
          "Write the kubeconfig here once everything is ready. Default: a temporary file.")
  private @Nullable Path file;

  /** Refuses a place that cannot be written, before anything starts. */
  void check() {
    if (file != null
        && (Files.isDirectory(file)
            || !Files.isWritable(requireNonNull(file.toAbsolutePath().getParent())))) {
      throw new BadInput("--write-kubeconfig: cannot write " + file);
    }
  }

  /** The file's path. A temporary one goes with the teardown. */
  Path place(Teardown teardown) {
    if (file == null) {
      file = teardown.add(ScratchFolder.create()).path().resolve("kubeconfig");
    }
    return file.toAbsolutePath();
  }

  void publish(ClusterAccess access, Teardown teardown, PrintWriter out) {
    Path path = place(teardown);
    PrivateFiles.writeKubeconfig(path, access);
    out.println("export KUBECONFIG=" + Shell.word(path.toString()));
  }
}
