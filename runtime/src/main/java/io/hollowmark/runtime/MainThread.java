package io.hollowmark.runtime;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Runs a command so that Ctrl-C interrupts it, and lets it stop what it started. */
public final class MainThread {
  private static final long STOP_SECONDS = 60;

  private MainThread() {}

  /**
   * Ends the process with the command's exit code.
   *
   * @param failed the exit code if the command throws, or does not stop in time
   */
  public static void run(IntSupplier command, int failed) {
    CompletableFuture<Integer> code = new CompletableFuture<>();
    Thread main = Thread.currentThread();
    Runnable stop =
        () -> {
          if (!code.isDone()) {
            main.interrupt();
            Runtime.getRuntime()
                .halt(code.completeOnTimeout(failed, STOP_SECONDS, TimeUnit.SECONDS).join());
          }
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop));
    try {
      code.complete(command.getAsInt());
    } finally {
      code.complete(failed);
    }
    System.exit(code.join());
  }
}
