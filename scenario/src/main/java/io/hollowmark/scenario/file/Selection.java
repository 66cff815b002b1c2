package io.hollowmark.scenario.file;

import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.select.Glob;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.util.Collection;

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
          .key("namespace", MapSchema.Type.TEXT, "A name or a glob, such as web-*")
          .key("name", MapSchema.Type.TEXT, "A name or a glob, such as web-*")
          .key("labels", MapSchema.Type.TEXT, "A label selector, such as app=web")
          .key("step", MapSchema.Type.TEXT, "Only what the step of this name applied")
          .key("limit", MapSchema.Type.INTEGER, "Only the first so many");

  static Selection read(Value keys, Collection<String> kinds, Collection<String> steps) {
    return new Selection(
        known(keys.get("kind"), "kind", kinds),
        glob(keys.get("namespace")),
        glob(keys.get("name")),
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

  private static Glob glob(Value value) {
    return value.present() ? value.parse(Glob::new) : Glob.EVERYTHING;
  }

  private static String known(Value value, String what, Collection<String> valid) {
    if (value.present() && !valid.contains(value.text())) {
      throw value.error(
          "no " + what + " \"" + value.text() + "\" " + Suggestions.hint(value.text(), valid));
    }
    return value.text("");
  }
}
