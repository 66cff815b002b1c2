package io.hollowmark.cli;

import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.failure.CannotRun;
import io.hollowmark.node.Cleanup;
import io.hollowmark.scale.upstream.Teardown;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "cleanup",
    description =
        "Removes the hollow nodes of a cluster and what runs have left there, and nothing else.")
final class CleanupCommand extends EngineCommand {
  @Mixin private KubeconfigFlags kubeconfig;

  @Override
  int run(Engine engine, Teardown teardown) {
    ApiClient client = engine.client(kubeconfig.required(), "hollow");
    Cleanup.Result result = client.loop().await(() -> Cleanup.run(client));
    result
        .removed()
        .forEach((resource, count) -> out().println("Removed " + count + " " + resource));
    if (!result.problems().isEmpty()) {
      throw new CannotRun("something may be left: " + String.join("; ", result.problems()));
    }
    if (result.removed().isEmpty()) {
      out().println("Nothing to remove");
    }
    return Hollow.PASSED;
  }
}
