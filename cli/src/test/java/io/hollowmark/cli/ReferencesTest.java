package io.hollowmark.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.testkit.Outside;
import io.hollowmark.testkit.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** The generated pages of docs/ are current. With {@code -Dreferences=write} it writes them. */
class ReferencesTest {
  @Test
  void commandReferenceIsGeneratedFromTheFlags() throws IOException {
    StringBuilder page =
        new StringBuilder(
            """
        # Commands

        Generated from the flags. Results go to standard output, progress and logs to standard error. The exit
        code is 0 if all is well; 1 for a failed wait or objective, a finding or a regression; 2 for bad flags
        or input; and 3 if the command could not run, or the run is invalid.
        """);
    Hollow.commandLine()
        .getSubcommands()
        .forEach(
            (name, command) -> {
              CommandSpec spec = command.getCommandSpec();
              page.append("\n## hollow ")
                  .append(name)
                  .append("\n\n")
                  .append(spec.usageMessage().description()[0].replace("<", "\\<"))
                  .append("\n");
              String rows =
                  Stream.concat(
                          spec.positionalParameters().stream(),
                          spec.options().stream()
                              .filter(option -> !option.usageHelp() && !option.versionHelp()))
                      .map(ReferencesTest::row)
                      .collect(joining());
              page.append(rows.isEmpty() ? "" : "\n| Argument | Meaning |\n|---|---|\n" + rows);
            });

    assertCurrent("commands.md", page.toString());
  }

  @Test
  void scenarioSchemaIsGeneratedFromTheReader() throws IOException {
    assertCurrent(
        "scenario.schema.json", CommandLineTest.hollow("scenarios", "--schema").succeeded());
  }

  @Test
  void bashCompletesAFlag(@TempDir Path folder) throws IOException {
    Path script =
        Files.writeString(
            folder.resolve("completion"), CommandLineTest.hollow("completion").succeeded());

    assertThat(
            Program.run(
                    Outside.program("bash"),
                    "-c",
                    "source \"$0\"; COMP_WORDS=(hollow run --report-d); COMP_CWORD=2; COMP_LINE='hollow run --report-d'; _complete_hollow; echo \"${COMPREPLY[@]}\"",
                    script)
                .out())
        .isEqualTo("--report-dir\n");
  }

  private static String row(CommandLine.Model.ArgSpec argument) {
    String spelling =
        argument instanceof CommandLine.Model.OptionSpec option
            ? String.join(", ", option.names())
                + (option.arity().max() == 0 ? "" : " " + option.paramLabel())
            : argument.paramLabel();
    return "| `"
        + spelling.replace("|", "\\|")
        + "` | "
        + String.join(" ", argument.description()).replace("|", "\\|")
        + " |\n";
  }

  private static void assertCurrent(String name, String text) throws IOException {
    Path file = Outside.root().resolve("docs").resolve(name);
    if ("write".equals(System.getProperty("references"))) {
      Files.writeString(file, text);
    }
    assertThat(file).as("run this test with -Dreferences=write").hasContent(text);
  }
}
