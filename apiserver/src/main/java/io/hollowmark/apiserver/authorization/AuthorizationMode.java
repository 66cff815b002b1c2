package io.hollowmark.apiserver.authorization;

import io.hollowmark.kube.failure.BadInput;
import java.util.Arrays;

/** The values of {@code --authorization-mode}. */
public enum AuthorizationMode {
  NODE_RBAC("Node,RBAC"),

  /** Also turns NodeRestriction off. */
  ALWAYS_ALLOW("AlwaysAllow");

  private final String flagValue;

  AuthorizationMode(String flagValue) {
    this.flagValue = flagValue;
  }

  public static AuthorizationMode parse(String text) {
    return Arrays.stream(values())
        .filter(mode -> mode.flagValue.equals(text))
        .findFirst()
        .orElseThrow(
            () ->
                new BadInput(
                    "\""
                        + text
                        + "\" is not an authorization mode: give Node,RBAC or AlwaysAllow"));
  }

  @Override
  public String toString() {
    return flagValue;
  }
}
