package io.hollowmark.cli;

import picocli.CommandLine.Option;

/** The seed of a command's choices. */
final class SeedFlag {
  @Option(
      names = "--seed",
      paramLabel = "N",
      description =
          "Decides jitter, ties between nodes, drawn durations and which requests the faults strike. On the simulated clock it decides the whole run. Default: ${DEFAULT-VALUE}.")
  private long value = 1;

  long value() {
    return value;
  }
}
