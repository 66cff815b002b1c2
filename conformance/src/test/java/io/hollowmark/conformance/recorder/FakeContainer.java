package io.hollowmark.conformance.recorder;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A container that runs nothing. Its environment says what it does: it exits with {@code EXIT_CODE}
 * after {@code RUN_MS}, and takes {@code STOP_MS} to obey a SIGTERM. Safe for any thread.
 */
final class FakeContainer {
  private static final int KILLED = 137;

  final String id;
  final String sandbox;
  final CriMessage config;
  private final Map<String, String> orders;
  private final Instant created = Instant.now();
  private @Nullable Instant started;
  private Instant exits = Instant.MAX;
  private int exitCode;

  FakeContainer(String id, String sandbox, CriMessage config) {
    this.id = id;
    this.sandbox = sandbox;
    this.config = config;
    orders = config.map("envs");
  }

  synchronized void start() {
    started = Instant.now();
    if (orders.containsKey("RUN_MS")) {
      exits = started.plusMillis(order("RUN_MS", 0));
      exitCode = order("EXIT_CODE", 0);
    }
  }

  /** Returns how long it takes to exit. */
  synchronized Duration stop(Duration grace) {
    if (!state().equals("CONTAINER_RUNNING")) {
      return Duration.ZERO;
    }
    Duration wanted = Duration.ofMillis(order("STOP_MS", 100));
    boolean killed = wanted.compareTo(grace) > 0;
    Duration taken = killed ? grace : wanted;
    if (Instant.now().plus(taken).isBefore(exits)) {
      exits = Instant.now().plus(taken);
      exitCode = killed ? KILLED : 0;
    }
    return taken;
  }

  /**
   * The only command is {@code ok-between FROM TO}, which succeeds between these seconds of its
   * age.
   */
  synchronized int exec(List<?> command) {
    long age = started == null ? -1 : Duration.between(started, Instant.now()).toSeconds();
    return age >= Long.parseLong(command.get(1).toString())
            && age < Long.parseLong(command.get(2).toString())
        ? 0
        : 1;
  }

  synchronized String state() {
    return started == null
        ? "CONTAINER_CREATED"
        : Instant.now().isBefore(exits) ? "CONTAINER_RUNNING" : "CONTAINER_EXITED";
  }

  /** Fills in what a Container and a ContainerStatus have in common. */
  @CanIgnoreReturnValue
  CriMessage describe(CriMessage into) {
    return into.set("id", id)
        .set("state", state())
        .set("created_at", FakeRuntime.nanos(created))
        .copy(config, "metadata", "labels", "annotations")
        .set("image.image", config.text("image.user_specified_image"))
        .set("image_ref", config.text("image.image"));
  }

  synchronized void status(CriMessage into) {
    describe(into)
        .copy(config, "mounts")
        .set("resources.linux", config.message("linux.resources"))
        .set("user.linux.supplemental_groups", 0L);
    if (started != null) {
      into.set("started_at", FakeRuntime.nanos(started));
    }
    if (into.text("state").equals("CONTAINER_EXITED")) {
      into.set("finished_at", FakeRuntime.nanos(exits))
          .set("exit_code", exitCode)
          .set("reason", exitCode == 0 ? "Completed" : "Error");
    }
  }

  private int order(String name, int otherwise) {
    return orders.containsKey(name) ? Integer.parseInt(orders.get(name)) : otherwise;
  }
}
