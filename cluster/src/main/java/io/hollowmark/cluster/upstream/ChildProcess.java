package io.hollowmark.cluster.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A program that this process started, with its output in a file. Closing kills it, and so does the
 * end of this process, even by {@code kill -9}.
 */
public final class ChildProcess implements AutoCloseable {
  /**
   * The shell becomes the program, and leaves a subshell behind that reads a pipe from this
   * process. Nothing is ever written to it, so the read returns only when the pipe is closed.
   */
  private static final String TETHER =
      "exec 3<&0; (trap '' HUP INT TERM; read _ <&3; kill -9 $$) >/dev/null 2>&1 & exec \"$@\" </dev/null 3<&-";

  private final String name;
  private final Process process;
  private final Path log;

  private ChildProcess(String name, Process process, Path log) {
    this.name = name;
    this.process = process;
    this.log = log;
  }

  public static ChildProcess start(List<String> command, Path log) {
    return start(command, log, environment -> {});
  }

  /** For a program that talks only to loopback, and that a proxy there must not carry further. */
  static ChildProcess startWithoutProxies(List<String> command, Path log) {
    return start(
        command,
        log,
        environment ->
            environment.keySet().removeIf(name -> name.matches("(?i)(https?|all)_proxy")));
  }

  private static ChildProcess start(
      List<String> command, Path log, Consumer<Map<String, String>> environment) {
    String name = Path.of(command.get(0)).getFileName().toString();
    ProcessBuilder builder =
        new ProcessBuilder("/bin/sh", "-c", TETHER, "sh")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.command().addAll(command);
    environment.accept(builder.environment());
    try {
      return new ChildProcess(name, builder.start(), log);
    } catch (IOException e) {
      throw new CannotRun("cannot start " + name + ": " + e.getMessage(), e);
    }
  }

  public String name() {
    return name;
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  /** Fails when the program exits, with its last words. */
  public Future<Void> failed() {
    return Future.fromCompletionStage(process.onExit())
        .compose(
            ended ->
                Future.failedFuture(
                    new CannotRun(
                        name
                            + " exited with code "
                            + ended.exitValue()
                            + ": "
                            + Iterables.getLast(
                                Splitter.on('\n').omitEmptyStrings().split(output()),
                                "no output"))));
  }

  public String output() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException gone) {
      return "";
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
