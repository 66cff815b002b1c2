package io.hollowmark.cli;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.hollowmark.scenario.file.ScenarioFile;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "scenarios",
    description = "Lists the bundled scenarios with their parameters, or prints one to copy.")
final class ScenariosCommand implements Runnable {
  @Spec private CommandSpec spec;

  @Parameters(paramLabel = "NAME", arity = "0..1", description = "The scenario to print.")
  private @Nullable String name;

  @Option(
      names = "--schema",
      description = "Print the JSON Schema of scenario files, for an editor.")
  private boolean schema;

  @Override
  public void run() {
    spec.commandLine()
        .getOut()
        .println(
            (schema
                    ? ScenarioFile.schema().toPrettyString()
                    : name != null
                        ? ScenarioFile.bundledText(name)
                        : ScenarioFile.bundledNames().stream()
                            .map(ScenariosCommand::describe)
                            .collect(joining("\n")))
                .stripTrailing());
  }

  private static String describe(String name) {
    ScenarioFile file = ScenarioFile.open(name);
    return name
        + "\n  "
        + file.description().strip()
        + "\n"
        + file.params().stream()
            .map(
                param ->
                    "    "
                        + Strings.padEnd(param.name() + "=" + param.value().asText(), 22, ' ')
                        + " "
                        + param.description()
                        + "\n")
            .collect(joining());
  }
}
