package io.hollowmark.scenario.file;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.util.Collection;
import java.util.List;

/**
 * Which objects a step means. An empty part selects everything.
 *
 * @param step the name of the step that applied them
 */
public record Selection(
    String kind, Glob namespace, Glob name, Selector labels, String step, int limit) {
  static final MapSchema FORM =
      new MapSchema()
          .key("kind", MapSchema.Type.TEXT, "Such as DaemonSet")
          .key("namespace", MapSchema.Type.TEXT, "A name, in which * stands for anything")
          .key("name", MapSchema.Type.TEXT, "A name, in which * stands for anything")
          .key("labels", MapSchema.Type.TEXT, "A label selector, such as app=web")
          .key("step", MapSchema.Type.TEXT, "Only what the step of this name applied")
          .key("limit", MapSchema.Type.INTEGER, "Only the first so many");

  /** A name with stars in it. */
  public record Glob(String pattern) {
    public boolean matches(String text) {
      List<String> parts = Splitter.on('*').splitToList(pattern);
      if (parts.size() == 1) {
        return pattern.equals(text);
      }
      int at = 0;
      for (int i = 0; i < parts.size() - 1; i++) {
        int found = text.indexOf(parts.get(i), at);
        if (found < 0 || (i == 0 && found > 0)) {
          return false;
        }
        at = found + parts.get(i).length();
      }
      return text.substring(at).endsWith(Iterables.getLast(parts));
    }

    /** The one name that it allows, or the empty text. */
    public String exact() {
      return pattern.contains("*") ? "" : pattern;
    }
  }

  static Selection read(Value keys, Collection<String> kinds, Collection<String> steps) {
    return new Selection(
        known(keys.get("kind"), "kind", kinds),
        new Glob(keys.get("namespace").text("*")),
        new Glob(keys.get("name").text("*")),
        keys.get("labels")
            .optional()
            .map(labels -> labels.parse(Selector::parseLabels))
            .orElse(Selector.EVERYTHING),
        known(keys.get("step"), "earlier step", steps),
        keys.get("limit")
            .optional()
            .map(limit -> limit.integer(1, Integer.MAX_VALUE))
            .orElse(Integer.MAX_VALUE));
  }

  public boolean matches(String itsKind, ObjectMeta object) {
    return (kind.isEmpty() || kind.equals(itsKind))
        && namespace.matches(object.getNamespace())
        && name.matches(object.getName())
        && labels.matches(object.getLabelsMap());
  }

  private static String known(Value value, String what, Collection<String> valid) {
    if (value.present() && !valid.contains(value.text())) {
      throw value.error(
          "no " + what + " \"" + value.text() + "\" " + Suggestions.hint(value.text(), valid));
    }
    return value.text("");
  }
}
