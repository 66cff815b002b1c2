package io.hollowmark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.runtime.MainThread;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Interrupted;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point. It turns every expected failure into one line and an exit code. */
@Command(
    name = "hollow",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = Hollow.Version.class,
    sortOptions = false,
    description = "Emulates a Kubernetes cluster with hollow nodes, and explains stalled rollouts.")
public final class Hollow {
  static final int PASSED = 0;
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;
  static final int CANNOT_RUN = 3;

  private static final List<Class<?>> COMMANDS =
      List.of(
          RehearseCommand.class,
          SnapshotCommand.class,
          RunCommand.class,
          ScenariosCommand.class,
          ExplainCommand.class,
          CompareCommand.class,
          UpCommand.class,
          NodesCommand.class,
          SchedulerCommand.class,
          ControllersCommand.class,
          ApiServerCommand.class,
          ProxyCommand.class,
          CleanupCommand.class,
          CompletionCommand.class);

  private Hollow() {}

  public static void main(String[] args) {
    MainThread.run(() -> commandLine(commandsFor(args)).execute(args), CANNOT_RUN);
  }

  static CommandLine commandLine() {
    return commandLine(COMMANDS);
  }

  /** Reading the options of every command takes a tenth of a small cluster's start. */
  private static List<Class<?>> commandsFor(String[] args) {
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(
                command ->
                    args.length > 0
                        && command != CompletionCommand.class
                        && command.getAnnotation(Command.class).name().equals(args[0]))
            .toList();
    return named.isEmpty() ? COMMANDS : named;
  }

  private static CommandLine commandLine(List<Class<?>> commands) {
    CommandLine root = new CommandLine(new Hollow());
    commands.forEach(root::addSubcommand);
    return root.setOut(new PrintWriter(System.out, true, UTF_8))
        .setErr(new PrintWriter(System.err, true, UTF_8))
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setUsageHelpAutoWidth(true)
        .registerConverter(Duration.class, parsedBy(GoDuration::parse))
        .registerConverter(Quantity.class, parsedBy(Quantities::parse))
        .setParameterExceptionHandler(
            (problem, args) -> {
              complain(
                  problem.getCommandLine(),
                  problem.getMessage()
                      + "; see "
                      + problem.getCommandLine().getCommandSpec().qualifiedName()
                      + " --help");
              return BAD_INPUT;
            })
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (failure instanceof BadInput
                  || failure instanceof CannotRun
                  || failure instanceof ApiException
                  || failure instanceof Interrupted) {
                complain(command, String.valueOf(failure.getMessage()));
              } else {
                LoggerFactory.getLogger(Hollow.class)
                    .error("this is a fault in Hollowmark", failure);
              }
              return failure instanceof BadInput ? BAD_INPUT : CANNOT_RUN;
            });
  }

  private static void complain(CommandLine command, String message) {
    command.getErr().println("hollow: " + message.strip().replaceAll("\\s*\\R\\s*", " "));
  }

  private static <T> CommandLine.ITypeConverter<T> parsedBy(Function<String, T> parser) {
    return text -> {
      try {
        return parser.apply(text);
      } catch (BadInput e) {
        throw new CommandLine.TypeConversionException(e.getMessage());
      }
    };
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "hollow "
            + Objects.requireNonNullElse(
                Hollow.class.getPackage().getImplementationVersion(), "unpackaged")
            + " (Kubernetes 1.34)"
      };
    }
  }
}
