package io.hollowmark.node.scripted;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;

/**
 * One request as a server saw it. The URI is decoded, and the body is a missing node if there is
 * none.
 */
public record Sent(
    Instant time, String user, String agent, String verb, String uri, int code, JsonNode body) {
  /** Such as {@code patch pods/status}. */
  public String what() {
    Target target = target();
    return verb
        + " "
        + target.plural()
        + (target.subresource().isEmpty() ? "" : "/" + target.subresource());
  }

  public Target target() {
    return Target.of(uri);
  }

  public boolean byKubelet() {
    return agent.startsWith("kubelet/");
  }
}
