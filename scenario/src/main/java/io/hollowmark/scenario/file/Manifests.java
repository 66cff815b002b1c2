package io.hollowmark.scenario.file;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import com.google.common.io.MoreFiles;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads manifests as people save them: one file or a folder, YAML or JSON, with several documents
 * and lists.
 */
public final class Manifests {
  private static final Set<String> EXTENSIONS = ImmutableSet.of("yaml", "yml", "json");

  private Manifests() {}

  /** A folder is read in the order of its file names, without its subfolders, as kubectl does. */
  public static List<Value> read(Path path) {
    return objects(
        path.toString(), files(path).stream().flatMap(file -> YamlFile.readAll(file).stream()));
  }

  /** Reads manifests from a stream, such as standard input. */
  public static List<Value> read(String name, InputStream in) throws IOException {
    return objects(name, YamlFile.parseAll(name, in.readNBytes(YamlFile.MAX_BYTES + 1)).stream());
  }

  private static List<Value> objects(String source, Stream<Value> documents) {
    List<Value> objects = documents.flatMap(Manifests::objects).toList();
    if (objects.isEmpty()) {
      throw new BadInput(source + ": holds no manifest");
    }
    return objects;
  }

  /** The objects of a document, which may be a list. */
  static Stream<Value> objects(Value document) {
    if (document.isList()) {
      return document.list().stream().flatMap(Manifests::objects);
    }
    return document.get("kind").text("").endsWith("List") && document.map().containsKey("items")
        ? objects(document.get("items")).filter(Value::present)
        : Stream.of(document);
  }

  /**
   * Refuses an object without a type or name, and an unknown field or wrong type in a built-in
   * kind.
   */
  public static Optional<Kind<?>> check(Value object) {
    Optional<Kind<?>> kind = kindOf(object);
    kind.ifPresent(object::object);
    return kind;
  }

  /** Refuses an object without a type or name, and a misspelt kind. Empty for a custom kind. */
  public static Optional<Kind<?>> kindOf(Value object) {
    String apiVersion = object.get("apiVersion").text();
    String name = object.get("kind").text();
    if (object.get("metadata").get("name").text("").isEmpty()) {
      throw object.error("this " + name + " needs metadata.name");
    }
    Optional<Kind<?>> kind = Kinds.find(apiVersion, name);
    if (kind.isEmpty()) {
      refuseIfBuiltInGroup(object, apiVersion, name);
    }
    return kind;
  }

  /**
   * Only a group with a dot in its name can hold custom kinds, so any other unknown kind is a
   * mistake.
   */
  private static void refuseIfBuiltInGroup(Value object, String apiVersion, String name) {
    if (apiVersion.contains(".") || apiVersion.startsWith("autoscaling/")) {
      return;
    }
    throw Kinds.stored().stream()
        .filter(kind -> kind.name().equals(name))
        .findFirst()
        .map(
            kind ->
                object
                    .get("apiVersion")
                    .error(
                        "Kubernetes 1.34 serves "
                            + name
                            + " as "
                            + kind.apiVersion()
                            + ", not "
                            + apiVersion))
        .orElseGet(
            () ->
                object
                    .get("kind")
                    .error(
                        "unknown kind \""
                            + name
                            + "\" "
                            + Suggestions.hint(
                                name, Kinds.stored().stream().map(Kind::name).toList())));
  }

  private static List<Path> files(Path path) {
    if (!Files.isDirectory(path)) {
      return List.of(path);
    }
    try (Stream<Path> entries = Files.list(path)) {
      return entries
          .filter(
              file ->
                  Files.isRegularFile(file)
                      && !file.getFileName().toString().startsWith(".")
                      && EXTENSIONS.contains(Ascii.toLowerCase(MoreFiles.getFileExtension(file))))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw BadInput.of(path, e);
    }
  }
}
