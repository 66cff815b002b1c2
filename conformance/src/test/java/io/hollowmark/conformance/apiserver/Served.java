package io.hollowmark.conformance.apiserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.client.config.Kubeconfig;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** A {@code hollow} command that serves the API, in a process of its own. */
record Served(Program program, Path kubeconfig) implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofMinutes(3);

  /** Blocks until it is ready. */
  static Served start(Path folder, Object... arguments) {
    Path kubeconfig = folder.resolve("kubeconfig-" + UUID.randomUUID());
    Program program =
        Program.start(Program.hollow(), List.of(arguments), "--write-kubeconfig", kubeconfig);
    await().atMost(PATIENCE).until(() -> Files.exists(kubeconfig) || !program.handle().isAlive());
    assertThat(kubeconfig).as(program::err).exists();
    return new Served(program, kubeconfig);
  }

  JsonClient client() throws GeneralSecurityException, IOException {
    return new JsonClient(Kubeconfig.read(kubeconfig, null));
  }

  /** Kills it, as {@code kill -9} does. */
  @Override
  public void close() {
    program.close();
  }
}
