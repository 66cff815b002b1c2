package io.hollowmark.cli;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.report.compare.Comparison;
import io.hollowmark.report.compare.Runs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "compare",
    description =
        "Says whether the runs in one report folder regressed from those in another. Exits 1 if so, and 125 if it cannot tell.")
final class CompareCommand implements Callable<Integer> {
  /** What {@code git bisect run} reads as "skip". */
  private static final int CANNOT_TELL = 125;

  @Spec private CommandSpec spec;

  @Parameters(index = "0", paramLabel = "BASE", description = "The reports from before.")
  private Path base;

  @Parameters(index = "1", paramLabel = "NEW", description = "The reports from after.")
  private Path next;

  @Option(
      names = "--metric",
      paramLabel = "NAME",
      description = "Look only at this metric, which narrows its interval. Repeatable.")
  private List<String> metrics = new ArrayList<>();

  @Option(
      names = "--tolerance",
      paramLabel = "PERCENT",
      defaultValue = "5%",
      description = "A change that does not matter. Default: 5%%.")
  private String tolerance;

  @Override
  public Integer call() {
    Comparison comparison =
        Comparison.of(Runs.read(base), Runs.read(next), metrics, share(tolerance));
    spec.commandLine().getOut().println(comparison.text());
    return switch (comparison.verdict()) {
      case UNCHANGED -> Hollow.PASSED;
      case REGRESSED -> Hollow.FAILED;
      case CANNOT_TELL -> CANNOT_TELL;
    };
  }

  private static double share(String text) {
    if (!text.matches("\\d{1,6}(\\.\\d{1,6})?%?")) {
      throw new BadInput("--tolerance " + text + ": expected a percentage, such as 5%");
    }
    double percent = Double.parseDouble(text.replace("%", ""));
    if (percent > 0 && percent < 1 && !text.endsWith("%")) {
      throw new BadInput(
          "--tolerance " + text + " could be a share or a percentage; write it with %, such as 5%");
    }
    return percent / 100;
  }
}
