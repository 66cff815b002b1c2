package io.hollowmark.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * Things that a test needs from outside the project. Without one the test is skipped, and says so.
 */
public final class Outside {
  private Outside() {}

  /** The checkout. */
  public static Path root() {
    return Path.of(System.getProperty("hollowmark.root"));
  }

  /**
   * A contract or a case file that is kept beside the checkout, or in {@code HOLLOWMARK_SHARED}.
   */
  public static Path shared(String name) {
    Path file =
        root()
            .resolve(System.getenv().getOrDefault("HOLLOWMARK_SHARED", "../shared"))
            .resolve(name)
            .normalize();
    return Files.exists(file) ? file : skip(name + " is not in " + file.getParent());
  }

  /**
   * A program from {@code KUBE_BIN} or {@code PATH}. With {@code HOLLOWMARK_NO_SKIPS} set, its
   * absence is a failure.
   */
  public static Path program(String name) {
    Optional<Path> found =
        Stream.of("KUBE_BIN", "PATH")
            .flatMap(
                variable ->
                    Arrays.stream(
                        System.getenv().getOrDefault(variable, "").split(File.pathSeparator, -1)))
            .map(folder -> Path.of(folder, name).toAbsolutePath())
            .filter(Files::isExecutable)
            .findFirst();
    String problem = name + " is in neither KUBE_BIN nor PATH";
    return found.orElseGet(
        () ->
            System.getenv("HOLLOWMARK_NO_SKIPS") == null
                ? skip(problem)
                : org.junit.jupiter.api.Assertions.fail(problem));
  }

  /** For a test that starts upstream's control plane. */
  public static void needsUpstream() {
    List.of("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
        .forEach(Outside::program);
  }

  private static Path skip(String why) {
    System.err.println("SKIPPED: " + why);
    return Assumptions.abort(why);
  }
}
