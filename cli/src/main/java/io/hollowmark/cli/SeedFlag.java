package io.hollowmark.cli;

import picocli.CommandLine.Option;

/** The {@code --seed} flag, from which a command's random choices follow. */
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
