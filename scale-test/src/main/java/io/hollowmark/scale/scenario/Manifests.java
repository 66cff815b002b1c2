package io.hollowmark.scale.scenario;

import com.google.common.base.Ascii;
import com.google.common.io.MoreFiles;
import com.google.protobuf.Message;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.scale.workload.Rollout;
import java.io.IOException;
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
  private static final Set<String> EXTENSIONS = Set.of("yaml", "yml", "json");

  private Manifests() {}

  /** A folder is read in the order of its file names, without its subfolders, as kubectl does. */
  public static List<Value> read(Path path) {
    List<Value> objects =
        files(path).stream()
            .flatMap(file -> YamlFile.readAll(file).stream())
            .flatMap(Manifests::objects)
            .toList();
    if (objects.isEmpty()) {
      throw new BadInput(path + ": holds no manifest");
    }
    return objects;
  }

  /**
   * The workloads and pods among the manifests, each in its own namespace or else the given one.
   */
  public static List<Message> workloads(Path path, String namespace) {
    List<Message> workloads =
        read(path).stream()
            .<Message>flatMap(
                object ->
                    check(object)
                        .filter(kind -> Rollout.KINDS.contains(kind) || kind.equals(Kinds.POD))
                        .map(kind -> (Message) object.object(kind))
                        .stream())
            .map(
                object ->
                    Metas.of(object).getNamespace().isEmpty()
                        ? Metas.edit(object, meta -> meta.setNamespace(namespace))
                        : object)
            .toList();
    if (workloads.isEmpty()) {
      throw new BadInput(path + ": holds no workload, such as a DaemonSet or Deployment");
    }
    return workloads;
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
    String apiVersion = object.get("apiVersion").text();
    String name = object.get("kind").text();
    if (object.get("metadata").get("name").text("").isEmpty()) {
      throw object.error("this " + name + " needs metadata.name");
    }
    Optional<Kind<?>> kind = Kinds.find(apiVersion, name);
    kind.ifPresent(object::object);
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
