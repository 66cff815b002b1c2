package io.hollowmark.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * A program that a test runs, with its two outputs kept apart. Closing kills it and its children.
 */
public final class Program implements AutoCloseable {
  /** How a program ended. */
  public record Result(int code, String out, String err) {
    /** Standard output, or a failure that shows both outputs. */
    public String succeeded() {
      if (code != 0) {
        throw new AssertionError("exit code " + code + "\n" + out + "\n" + err);
      }
      return out;
    }
  }

  private final Process process;
  private final Path out;
  private final Path err;

  private Program(List<String> command) throws IOException {
    out = Files.createTempFile("program", ".out");
    err = Files.createTempFile("program", ".err");
    process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    process.getOutputStream().close();
  }

  public static Program start(Object... command) {
    try {
      return new Program(words(command).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Result run(Object... command) {
    try (Program program = start(command)) {
      return program.end();
    }
  }

  /** The words that run the {@code hollow} command from the test's own classes. */
  public static List<String> hollow(String... jvmFlags) {
    return words(
            Path.of(System.getProperty("java.home"), "bin", "java"),
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            List.of(jvmFlags),
            "-cp",
            System.getProperty("java.class.path"),
            "io.hollowmark.cli.Hollow")
        .toList();
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  public String out() {
    return read(out);
  }

  public String err() {
    return read(err);
  }

  /** Waits for it to exit. */
  public Result end() {
    try {
      return new Result(process.waitFor(), out(), err());
    } catch (InterruptedException e) {
      throw new AssertionError("still running\n" + out() + "\n" + err(), e);
    }
  }

  /** Asks it to stop, as Ctrl-C does, and waits. */
  public Result stop() {
    process.destroy();
    return end();
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
    try {
      Files.deleteIfExists(out);
      Files.deleteIfExists(err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A list among the words stands for its elements. */
  private static Stream<String> words(Object... command) {
    return Arrays.stream(command)
        .flatMap(word -> word instanceof List<?> list ? list.stream() : Stream.of(word))
        .map(String::valueOf);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
