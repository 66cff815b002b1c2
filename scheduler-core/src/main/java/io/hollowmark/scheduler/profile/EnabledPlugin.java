package io.hollowmark.scheduler.profile;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.scheduler.plugin.Plugin;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/**
 * A plugin at one extension point, with the name that its failures carry. Only scores have a
 * weight.
 */
public record EnabledPlugin<P extends Plugin>(String point, String name, P plugin, int weight) {
  /** Calls the plugin, and turns whatever it throws, or a null, into a {@link PluginFailure}. */
  @CanIgnoreReturnValue
  public <R> R call(Function<P, R> method) {
    try {
      return requireNonNull(method.apply(plugin), "it returned null");
    } catch (Throwable thrown) {
      throw failure(thrown);
    }
  }

  /** A failure that already names a plugin keeps that name. */
  public PluginFailure failure(Throwable thrown) {
    Throwable cause =
        thrown instanceof CompletionException && thrown.getCause() != null
            ? thrown.getCause()
            : thrown;
    Throwables.throwIfInstanceOf(cause, OutOfMemoryError.class);
    return cause instanceof PluginFailure named ? named : new PluginFailure(point, name, cause);
  }
}
