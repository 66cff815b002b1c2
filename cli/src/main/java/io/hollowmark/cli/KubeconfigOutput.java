package io.hollowmark.cli;

import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.KubeconfigWriter;
import io.hollowmark.cluster.upstream.ScratchFolder;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.Teardown;
import java.io.PrintWriter;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Tells users how to reach a server that a command has started. */
final class KubeconfigOutput {
  @Option(
      names = "--write-kubeconfig",
      paramLabel = "FILE",
      description =
          "Add the cluster to this kubeconfig, as its current context, once everything is ready. Default: a temporary file.")
  private @Nullable Path file;

  /** Refuses a file that cannot take our entry, before anything starts. */
  void check() {
    try {
      if (file != null) {
        KubeconfigWriter.check(file);
      }
    } catch (BadInput e) {
      throw new BadInput("--write-kubeconfig: " + e.getMessage(), e);
    }
  }

  /** The file's path. A temporary one goes with the teardown. */
  Path place(Teardown teardown) {
    if (file == null) {
      file = teardown.add(ScratchFolder.create()).path().resolve("kubeconfig");
    }
    return file.toAbsolutePath();
  }

  /**
   * The entry stays when the command ends. Were the earlier context put back, a script's next
   * kubectl would reach that cluster instead of failing.
   */
  void publish(ClusterAccess access, Teardown teardown, PrintWriter out, PrintWriter err) {
    Path path = place(teardown);
    KubeconfigWriter.Switch context = KubeconfigWriter.merge(path, access);
    if (!context.before().isEmpty() && !context.before().equals(context.after())) {
      err.println(
          "The current context is now "
              + context.after()
              + ". To go back: kubectl config use-context "
              + Shell.word(context.before()));
    }
    out.println("export KUBECONFIG=" + Shell.word(path.toString()));
  }
}
