package io.hollowmark.cli;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "apiserver", description = "Runs the embedded API server alone, until Ctrl-C.")
final class ApiServerCommand extends EnvironmentCommand {
  @Mixin private ListenFlags listen;
  @Mixin private KubeconfigOutput output;

  @Mixin private EtcdFlags etcd;

  @Mixin private AuthorityFlag authority;

  @Mixin private AuthorizationFlag authorization;

  @Override
  int run(Environment environment, Teardown teardown) {
    output.check();
    ApiServer server =
        teardown.add(
            ApiServer.start(
                environment,
                new ApiServer.Config(
                    listen.listening(), authority.open(), etcd.config(), authorization.mode())));
    output.publish(server.admin(), teardown, out(), err());
    err().println("The API server is at " + server.admin().server() + ". Ctrl-C stops it.");
    return untilStopped(environment);
  }
}
