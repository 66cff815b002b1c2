package io.hollowmark.cli;

import io.hollowmark.apiserver.authorization.AuthorizationMode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How an API server that the command starts authorizes requests. */
final class AuthorizationFlag {
  @Option(
      names = "--authorization-mode",
      paramLabel = "Node,RBAC|AlwaysAllow",
      description =
          "Node,RBAC (default) refuses what a real cluster refuses. AlwaysAllow lets every authenticated caller do everything.")
  private @Nullable String mode;

  boolean given() {
    return mode != null;
  }

  AuthorizationMode mode() {
    return mode == null ? AuthorizationMode.NODE_RBAC : AuthorizationMode.parse(mode);
  }
}
