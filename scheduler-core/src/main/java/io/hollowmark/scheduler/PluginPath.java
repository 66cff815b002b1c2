package io.hollowmark.scheduler;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.scheduler.plugin.PluginFactory;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** Finds the plugins that jars or folders of classes offer. */
public final class PluginPath {
  private PluginPath() {}

  /**
   * The entries share one class loader, so a plugin's libraries can be among them. Throws {@link
   * BadInput} if none offers a plugin.
   */
  public static List<PluginFactory> load(List<Path> entries) {
    if (entries.isEmpty()) {
      return List.of();
    }
    String named = entries.stream().map(Path::toString).collect(joining(", "));
    ClassLoader loader =
        new URLClassLoader(
            entries.stream().map(PluginPath::url).toArray(URL[]::new),
            PluginFactory.class.getClassLoader());
    try {
      List<PluginFactory> found =
          ImmutableList.copyOf(ServiceLoader.load(PluginFactory.class, loader));
      if (found.isEmpty()) {
        throw new BadInput(
            named
                + ": no plugin here; a jar names its own in META-INF/services/"
                + PluginFactory.class.getName());
      }
      return found;
    } catch (ServiceConfigurationError | LinkageError e) {
      throw new BadInput(
          named
              + ": cannot load a plugin: "
              + e.getMessage()
              + (e.getCause() == null ? "" : ": " + e.getCause()),
          e);
    }
  }

  private static URL url(Path entry) {
    try {
      if (Files.isRegularFile(entry)) {
        // A class loader would pass over a broken jar in silence.
        new ZipFile(entry.toFile()).close();
      }
      return entry.toRealPath().toUri().toURL();
    } catch (ZipException e) {
      throw new BadInput(entry + ": not a jar: " + e.getMessage(), e);
    } catch (IOException e) {
      throw BadInput.of(entry, e);
    }
  }
}
