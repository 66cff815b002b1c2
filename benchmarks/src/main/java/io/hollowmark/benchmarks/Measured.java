package io.hollowmark.benchmarks;

import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.ProcessMemory;
import io.hollowmark.runtime.Teardown;
import java.io.File;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One {@code hollow} command from start to exit.
 *
 * @param cpuMillis of the command and of its children, by the name of the program
 */
record Measured(
    double seconds, Map<String, Double> cpuMillis, double peakRssMegabytes, String output) {
  private static final long SAMPLE_MILLIS = 200;

  /** Blocks until the command has ended. What it uses in its last fifth of a second is not seen. */
  static Measured of(Object... arguments) throws InterruptedException {
    try (Teardown teardown = new Teardown()) {
      long start = System.nanoTime();
      ChildProcess command = Launcher.start(teardown, arguments);
      Map<String, Double> cpu = new HashMap<>();
      double rss = 0;
      while (command.handle().isAlive()) {
        Stream.concat(Stream.of(command.handle()), command.handle().children())
            .map(ProcessHandle::info)
            .forEach(
                info ->
                    info.command()
                        .ifPresent(
                            program ->
                                info.totalCpuDuration()
                                    .ifPresent(
                                        used ->
                                            cpu.merge(
                                                new File(program).getName(),
                                                (double) used.toMillis(),
                                                Math::max))));
        rss = Math.max(rss, ProcessMemory.peakMegabytes(command.handle()).orElse(0));
        Thread.sleep(SAMPLE_MILLIS);
      }
      return new Measured((System.nanoTime() - start) / 1e9, cpu, rss, command.output());
    }
  }

  double totalCpuMillis() {
    return cpuMillis.values().stream().mapToDouble(Double::doubleValue).sum();
  }
}
