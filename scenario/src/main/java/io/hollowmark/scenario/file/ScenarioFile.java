package io.hollowmark.scenario.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.MoreFiles;
import com.google.common.io.Resources;
import com.google.common.reflect.ClassPath;
import io.hollowmark.cluster.ClusterLayout;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.node.NodePool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A scenario as it is written, bundled or the user's own. */
public final class ScenarioFile {
  private static final String BUNDLED = "scenarios/";
  private static final String SUFFIX = ".yaml";
  private static final MapSchema OBJECTIVES =
      new MapSchema().key("use", MapSchema.Type.TEXT, "upstream").and(StepReader.CONDITIONS);
  private static final MapSchema NOTE =
      new MapSchema().key("text", MapSchema.Type.TEXT, "What to say").and(StepReader.CONDITIONS);
  private static final MapSchema FORM =
      new MapSchema()
          .key("formatVersion", MapSchema.Type.INTEGER, "1")
          .key("name", MapSchema.Type.TEXT, "Its name in reports. Default: the file's")
          .key("description", MapSchema.Type.TEXT, "What it does, in a sentence")
          .key(
              "params",
              MapSchema.Type.ANY,
              "Parameters by name: a default, or {default, description}")
          .key("let", MapSchema.Type.TEXT_MAP, "Values worked out from the parameters")
          .key(
              "objectives",
              MapSchema.Type.ANY,
              "upstream, or {use: upstream, when: CONDITION}, to fail on a missed objective")
          .list("notes", NOTE, "What every report should say")
          .and(Timing.FORM)
          .and(ClusterLayout.FORM)
          .listOf("steps", StepReader.REFERENCE, "What happens, in order");

  private final String name;
  private final Value root;
  private final Path folder;

  private ScenarioFile(String fileName, Value root, Path folder) {
    this.root = FORM.check(root);
    this.name = root.get("name").text(fileName);
    this.folder = folder;
    root.get("formatVersion").optional().ifPresent(version -> version.oneOf("1"));
  }

  /** A bundled scenario's name wins over a file of that name; {@code ./NAME} means the file. */
  public static ScenarioFile open(String nameOrPath) {
    if (bundled(nameOrPath) != null) {
      return new ScenarioFile(
          nameOrPath, YamlFile.parse(nameOrPath + SUFFIX, bundledText(nameOrPath)), Path.of(""));
    }
    Path file = Path.of(nameOrPath);
    if (!Files.exists(file) && nameOrPath.matches("[\\w-]+")) {
      throw new BadInput(
          "no scenario or file \""
              + nameOrPath
              + "\" "
              + Suggestions.hint(nameOrPath, bundledNames()));
    }
    Value root = YamlFile.read(file);
    return new ScenarioFile(MoreFiles.getNameWithoutExtension(file), root, file.resolveSibling(""));
  }

  public static List<String> bundledNames() {
    return Bundle.NAMES;
  }

  public static String bundledText(String name) {
    URL file = bundled(name);
    if (file == null) {
      throw new BadInput(
          "no bundled scenario \"" + name + "\" " + Suggestions.hint(name, bundledNames()));
    }
    try {
      return Resources.toString(file, UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static @Nullable URL bundled(String name) {
    return name.matches("[\\w-]+")
        ? ScenarioFile.class.getResource("/" + BUNDLED + name + SUFFIX)
        : null;
  }

  /** The JSON Schema of the format. */
  public static ObjectNode schema() {
    ObjectNode schema =
        Json.object()
            .put("$schema", "https://json-schema.org/draft/2020-12/schema")
            .put("title", "Hollowmark scenario");
    schema.setAll(FORM.schema());
    schema.putArray("required").add("steps");
    schema.putObject("$defs").set("step", StepReader.FORM.schema());
    return schema;
  }

  public String description() {
    return root.get("description").text("");
  }

  public List<Params.Declared> params() {
    return Params.declared(root.get("params"));
  }

  /**
   * Reads and checks all of it, manifests included.
   *
   * @param template the shape of a pool that says nothing else
   * @param given pools that, if there are any, take the place of the scenario's
   */
  public Scenario read(Map<String, String> overrides, NodePool template, List<NodePool> given) {
    Map<String, String> typed = new LinkedHashMap<>(overrides);
    params().forEach(param -> typed.putIfAbsent(param.name(), param.value().asText()));
    Secrets secrets = new Secrets(root, typed);
    try {
      return read(Params.read(params(), root.get("let"), overrides), secrets, template, given);
    } catch (BadInput e) {
      throw new BadInput(secrets.hideIn(String.valueOf(e.getMessage())));
    }
  }

  private Scenario read(Params params, Secrets secrets, NodePool template, List<NodePool> given) {
    Map<String, JsonNode> values = new LinkedHashMap<>();
    params()
        .forEach(
            param ->
                values.put(param.name(), secrets.shown(param.name(), params.get(param.name()))));
    ClusterLayout layout =
        ClusterLayout.read(key -> params.resolve(root.get(key)), template, given);
    List<Step> steps = new StepReader(params, folder, layout).readScenario(root.get("steps"));
    if (root.get("steps").list().isEmpty()) {
      throw root.get("steps").error("a scenario needs \"steps\"");
    }
    List<String> notes =
        root.get("notes").list().stream()
            .filter(note -> StepReader.enabled(NOTE.check(note), params))
            .map(note -> secrets.hideIn(params.resolve(note.get("text")).text()))
            .toList();
    boolean faults =
        steps.stream()
            .flatMap(Step::andNested)
            .anyMatch(step -> step.action() instanceof Action.SetFaults);
    return new Scenario(
        name,
        values,
        faults ? layout.withFaults() : layout,
        Timing.read(key -> params.resolve(root.get(key))),
        objectivesDecide(params),
        notes,
        steps,
        secrets);
  }

  private boolean objectivesDecide(Params params) {
    Value objectives = root.get("objectives");
    if (objectives.isMap()) {
      return OBJECTIVES.check(objectives).get("use").oneOf("upstream").equals("upstream")
          && StepReader.enabled(objectives, params);
    }
    return objectives.present()
        && params.resolve(objectives).oneOf("upstream", "none").equals("upstream");
  }

  /** Lists the bundled files once, from the jar or folder that holds this class. */
  private static final class Bundle {
    static final List<String> NAMES = list();

    private static List<String> list() {
      try (URLClassLoader own =
          new URLClassLoader(
              new URL[] {ScenarioFile.class.getProtectionDomain().getCodeSource().getLocation()},
              null)) {
        return ClassPath.from(own).getResources().stream()
            .map(ClassPath.ResourceInfo::getResourceName)
            .filter(path -> path.startsWith(BUNDLED) && path.endsWith(SUFFIX))
            .map(path -> path.substring(BUNDLED.length(), path.length() - SUFFIX.length()))
            .sorted()
            .toList();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
