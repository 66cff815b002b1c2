package io.hollowmark.scenario.file;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The manifests of an {@code apply} step, made on demand for each copy. Copies go round the
 * namespaces. Copies that would share a name get their index as a suffix, and a label that keeps
 * their selectors apart.
 */
public final class Copies {
  static final int MAX_COPIES = 1_000_000;
  static final MapSchema FORM =
      new MapSchema()
          .key(
              "manifest",
              MapSchema.Type.ANY,
              "An object or a list of them, in which ${index} and ${namespace} name the copy")
          .key("file", MapSchema.Type.TEXT, "A file or folder of manifests, used as it is")
          .key(
              "namespaces",
              MapSchema.Type.ANY,
              "A name, a list, or {prefix, count}. Default: each object's own")
          .key("copies", MapSchema.Type.INTEGER, "How many in all. Default: one for each namespace")
          .key(
              "everyPartition",
              MapSchema.Type.BOOLEAN,
              "Write objects that have no namespace to every partition that holds pods")
          .and(Pace.FORM);
  private static final String COPY_LABEL = "hollowmark.io/copy";
  private static final Set<String> PLAIN_SELECTORS =
      ImmutableSet.of("Service", "ReplicationController");

  /**
   * What other manifests refer to by name. Beside those, it keeps its name and serves all copies.
   */
  private static final Set<String> SHARED =
      ImmutableSet.of(
          "Namespace",
          "ConfigMap",
          "Secret",
          "ServiceAccount",
          "PersistentVolumeClaim",
          "PriorityClass",
          "RuntimeClass",
          "StorageClass",
          "Role",
          "ClusterRole",
          "CustomResourceDefinition");

  private final List<Value> manifests;
  private final @Nullable Params params;
  private final List<String> namespaces;
  private final int count;
  private final BitSet numbered = new BitSet();

  private Copies(
      List<Value> manifests, @Nullable Params params, List<String> namespaces, int count) {
    this.manifests = manifests;
    this.params = params;
    this.namespaces = namespaces;
    this.count = count;
    for (int i = 0; i < manifests.size(); i++) {
      Value first = render(i, 0);
      Manifests.check(first);
      int next = Math.max(1, namespaces.size());
      numbered.set(
          i,
          count > next
              && (manifests.size() == 1 || !SHARED.contains(first.get("kind").text()))
              && identity(first).equals(identity(render(i, next))));
    }
  }

  static Copies read(Value keys, Params params, Path folder) {
    Value file = keys.get("file");
    if (file.present() == keys.get("manifest").present()) {
      throw keys.error("apply: give either \"manifest\" or \"file\"");
    }
    List<String> namespaces = namespaces(params.resolve(keys.get("namespaces")));
    int count =
        params
            .resolve(keys.get("copies"))
            .optional()
            .map(copies -> copies.integer(0, MAX_COPIES))
            .orElse(Math.max(1, namespaces.size()));
    if (!file.present()) {
      return new Copies(
          Manifests.objects(keys.get("manifest")).toList(), params, namespaces, count);
    }
    Path path =
        (params.fromCommandLine(file) ? Path.of("") : folder).resolve(params.resolve(file).text());
    if (!Files.exists(path)) {
      throw file.error(path + ": no such file or folder");
    }
    return new Copies(Manifests.read(path), null, namespaces, count);
  }

  public int count() {
    return count;
  }

  /** Whether it configures a webhook with a URL, which the API server would call. */
  public boolean hasWebhookUrl() {
    return count > 0
        && IntStream.range(0, manifests.size())
            .mapToObj(i -> render(i, 0))
            .filter(object -> object.get("kind").text().endsWith("WebhookConfiguration"))
            .anyMatch(object -> object.toJson().findValue("url") != null);
  }

  Set<String> kinds() {
    return IntStream.range(0, manifests.size())
        .mapToObj(i -> render(i, 0).get("kind").text())
        .collect(toImmutableSet());
  }

  /** The objects of one copy. Each has a namespace, which the caller drops if its kind has none. */
  public List<ObjectNode> copy(int index) {
    List<ObjectNode> objects = new ArrayList<>();
    for (int i = 0; i < manifests.size(); i++) {
      ObjectNode object = (ObjectNode) render(i, index).toJson();
      ObjectNode metadata = object.withObjectProperty("metadata");
      if (!namespaces.isEmpty() || metadata.path("namespace").asText("").isEmpty()) {
        metadata.put("namespace", namespace(index));
      }
      if (numbered.get(i)) {
        number(object, Integer.toString(index));
      }
      objects.add(object);
    }
    return objects;
  }

  private Value render(int manifest, int index) {
    return params == null
        ? manifests.get(manifest)
        : params.forCopy(index, namespace(index)).resolve(manifests.get(manifest));
  }

  private String namespace(int index) {
    return namespaces.isEmpty() ? "default" : namespaces.get(index % namespaces.size());
  }

  private static String identity(Value object) {
    return object.get("metadata").get("namespace").text("")
        + "/"
        + object.get("metadata").get("name").text();
  }

  private static void number(ObjectNode object, String index) {
    boolean workload = object.at("/spec/template").isObject();
    boolean selects = object.at("/spec/selector").isObject();
    object
        .withObjectProperty("metadata")
        .put("name", object.at("/metadata/name").asText() + "-" + index);
    if (workload || object.path("kind").asText().equals("Pod")) {
      object
          .withObject(workload ? "/spec/template/metadata/labels" : "/metadata/labels")
          .put(COPY_LABEL, index);
    }
    if (selects) {
      object
          .withObject(
              PLAIN_SELECTORS.contains(object.path("kind").asText())
                  ? "/spec/selector"
                  : "/spec/selector/matchLabels")
          .put(COPY_LABEL, index);
    }
  }

  private static List<String> namespaces(Value value) {
    if (value.isMap()) {
      String prefix = value.allowKeys("prefix", "count").get("prefix").text();
      return IntStream.range(0, value.get("count").integer(1, 100_000))
          .mapToObj(i -> prefix + "-" + i)
          .toList();
    }
    return value.present() && !value.isList() ? List.of(value.text()) : value.texts();
  }
}
