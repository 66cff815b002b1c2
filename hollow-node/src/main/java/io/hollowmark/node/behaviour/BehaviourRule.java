package io.hollowmark.node.behaviour;

import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Sets, for the pods that a selector matches, what annotations could. */
public final class BehaviourRule {
  public static final MapSchema FORM =
      new MapSchema()
          .key(
              "selector",
              MapSchema.Type.ANY,
              "Which pods: labels, or a selector such as app in (a,b). Default: all")
          .key(
              "set",
              MapSchema.Type.TEXT_MAP,
              "What their containers do, such as start-delay: 1s..5s");

  private final Selector selector;
  private final List<BehaviourSetting> settings;

  private BehaviourRule(Selector selector, List<BehaviourSetting> settings) {
    this.selector = selector;
    this.settings = settings;
  }

  public static BehaviourRule read(Value rule) {
    FORM.check(rule);
    List<BehaviourSetting> settings = new ArrayList<>();
    rule.get("set")
        .map()
        .forEach(
            (name, value) -> settings.add(value.parse(text -> BehaviourSetting.parse(name, text))));
    if (settings.isEmpty()) {
      throw rule.error("a rule needs something under \"set\", such as start-delay: 5s");
    }
    return new BehaviourRule(selector(rule.get("selector")), settings);
  }

  List<BehaviourSetting> settingsFor(Map<String, String> labels) {
    return selector.matches(labels) ? settings : List.of();
  }

  private static Selector selector(Value selector) {
    if (selector.present() && !selector.isMap()) {
      return selector.parse(Selector::parseLabels);
    }
    if (selector.get("matchLabels").present() || selector.get("matchExpressions").present()) {
      LabelSelector parsed = (LabelSelector) selector.message(LabelSelector.newBuilder());
      try {
        return Selector.of(parsed);
      } catch (BadInput e) {
        throw selector.error(String.valueOf(e.getMessage()));
      }
    }
    return Selector.of(selector.textMap());
  }
}
