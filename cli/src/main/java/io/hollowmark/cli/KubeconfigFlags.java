package io.hollowmark.cli;

import com.google.common.base.Splitter;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.kube.failure.BadInput;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that name a cluster. {@code KUBECONFIG} counts only for a command that asks for it. */
final class KubeconfigFlags {
  @Option(names = "--kubeconfig", paramLabel = "FILE", description = "The cluster to use.")
  private @Nullable Path file;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "Its context. Default: the current one.")
  private @Nullable String context;

  Optional<ClusterAccess> optional() {
    if (file == null && context != null) {
      throw new BadInput("--context needs --kubeconfig");
    }
    return Optional.ofNullable(file).map(path -> Kubeconfig.read(path, context));
  }

  ClusterAccess required() {
    return optional()
        .orElseThrow(
            () ->
                new BadInput(
                    "--kubeconfig is required: this command never reads ~/.kube/config or KUBECONFIG"));
  }

  /**
   * For a command that only reads: the flag, or else {@code KUBECONFIG}, or else {@code
   * ~/.kube/config}.
   */
  ClusterAccess asKubectlWould() {
    if (file != null) {
      return required();
    }
    List<Path> named =
        Splitter.on(File.pathSeparatorChar)
            .omitEmptyStrings()
            .splitToStream(System.getenv().getOrDefault("KUBECONFIG", ""))
            .map(Path::of)
            .toList();
    List<Path> places =
        named.isEmpty()
            ? List.of(Path.of(System.getenv().getOrDefault("HOME", ""), ".kube", "config"))
            : named;
    List<Path> files = places.stream().filter(Files::exists).toList();
    if (files.isEmpty()) {
      throw new BadInput(places.get(0) + ": no such file; give --kubeconfig or --from");
    }
    return Kubeconfig.read(files, context);
  }

  @Nullable Path file() {
    return file;
  }

  @Nullable String context() {
    return context;
  }
}
