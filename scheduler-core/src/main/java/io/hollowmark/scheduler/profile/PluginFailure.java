package io.hollowmark.scheduler.profile;

import io.hollowmark.client.ApiException;

/** A plugin threw or broke its contract. It costs one pod's attempt. */
public final class PluginFailure extends RuntimeException {
  PluginFailure(String point, String plugin, Throwable cause) {
    super(
        "running "
            + point
            + " plugin \""
            + plugin
            + "\": "
            + (cause instanceof ApiException ? cause.getMessage() : cause.toString()),
        cause,
        false,
        false);
  }
}
