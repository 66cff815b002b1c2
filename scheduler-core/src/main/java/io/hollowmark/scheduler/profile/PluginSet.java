package io.hollowmark.scheduler.profile;

import com.google.common.collect.Maps;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.yaml.Value;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The {@code enabled} and {@code disabled} lists of one extension point, or of {@code multiPoint}.
 */
record PluginSet(Map<String, Choice> enabled, Set<String> disabled) {
  private static final String ALL = "*";

  /** One enabled plugin, and the place to blame for it. */
  record Choice(String name, int weight, Value source) {}

  static PluginSet read(Value set, Set<String> known) {
    set.allowKeys("enabled", "disabled");
    Map<String, Choice> enabled = new LinkedHashMap<>();
    for (Value entry : set.get("enabled").list()) {
      String name = pluginName(entry.allowKeys("name", "weight"), known);
      int weight =
          entry
              .get("weight")
              .optional()
              .map(stated -> stated.integer(0, Integer.MAX_VALUE))
              .orElse(1);
      if (enabled.put(name, new Choice(name, Math.max(1, weight), entry)) != null) {
        throw entry.error("the plugin " + name + " is enabled twice");
      }
    }
    Set<String> disabled = new LinkedHashSet<>();
    for (Value entry : set.get("disabled").list()) {
      disabled.add(
          entry.allowKeys("name", "weight").get("name").text().equals(ALL)
              ? ALL
              : pluginName(entry, known));
    }
    return new PluginSet(enabled, disabled);
  }

  static String pluginName(Value entry, Set<String> known) {
    String name = entry.get("name").text();
    if (!known.contains(name)) {
      throw entry
          .get("name")
          .error("unknown plugin \"" + name + "\" " + Suggestions.hint(name, known));
    }
    return name;
  }

  /** For {@code multiPoint}: a default that is enabled again keeps its place, and others follow. */
  List<Choice> overDefaults(List<Choice> defaults) {
    Map<String, Choice> all = kept(defaults);
    all.putAll(enabled);
    return List.copyOf(all.values());
  }

  /**
   * For one point: first those that it takes over from {@code multiPoint}, then the rest of {@code
   * multiPoint}, then its own.
   */
  List<Choice> overMultiPoint(List<Choice> multiPoint) {
    Map<String, Choice> inherited = kept(multiPoint);
    Map<String, Choice> all = new LinkedHashMap<>(Maps.filterKeys(enabled, inherited::containsKey));
    inherited.forEach(all::putIfAbsent);
    enabled.forEach(all::putIfAbsent);
    return List.copyOf(all.values());
  }

  private Map<String, Choice> kept(List<Choice> choices) {
    Map<String, Choice> kept = new LinkedHashMap<>();
    choices.stream()
        .filter(choice -> !disabled.contains(ALL) && !disabled.contains(choice.name()))
        .forEach(choice -> kept.put(choice.name(), choice));
    return kept;
  }
}
