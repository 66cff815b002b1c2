package io.hollowmark.cli;

import io.hollowmark.client.ApiClient;
import io.hollowmark.node.Cleanup;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "cleanup",
    description =
        "Removes the hollow nodes and the objects that ended processes left in a cluster, and nothing else.")
final class CleanupCommand extends EnvironmentCommand {
  @Mixin private KubeconfigFlags kubeconfig;

  @Option(
      names = "--force",
      description =
          "Remove also what live processes use, and a run's namespaces with all that others put there.")
  private boolean force;

  @Override
  int run(Environment environment, Teardown teardown) {
    ApiClient client = ApiClient.connect(environment, kubeconfig.required(), "hollow");
    Cleanup.Result result = client.loop().await(() -> Cleanup.run(client, force));
    result
        .removed()
        .forEach((resource, count) -> out().println("Removed " + count + " " + resource));
    result.kept().forEach(what -> out().println("Kept " + what));
    if (!result.problems().isEmpty()) {
      throw new CannotRun("something may be left: " + String.join("; ", result.problems()));
    }
    if (result.removed().isEmpty()) {
      out().println("Nothing to remove");
    }
    return Hollow.PASSED;
  }
}
