package io.hollowmark.benchmarks;

import io.hollowmark.cluster.upstream.ChildProcess;
import io.hollowmark.cluster.upstream.ProcessMemory;
import java.util.Collection;
import java.util.List;

/** What processes have used, as Linux counts it. */
final class Usage {
  private Usage() {}

  /** User and system time together, of all the processes. */
  static double cpuMillis(Collection<ChildProcess> processes) {
    return processes.stream()
        .mapToLong(process -> process.handle().info().totalCpuDuration().orElseThrow().toMillis())
        .sum();
  }

  static double cpuMillis(ChildProcess process) {
    return cpuMillis(List.of(process));
  }

  static double peakRssMegabytes(ChildProcess process) {
    return ProcessMemory.peakMegabytes(process.handle()).orElseThrow();
  }
}
