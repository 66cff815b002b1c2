package io.hollowmark.node.behaviour;

import static java.util.Comparator.comparing;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.object.Pods;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The behaviour of each container of one pod, init containers first.
 *
 * @param complaints about annotations that could not be used
 */
public record Script(List<Behaviour> containers, List<String> complaints) {
  private static final Pattern PAUSE = Pattern.compile("(.*/)?pause([:@][^/]*)?");
  private static final Script ONE_SERVER = new Script(List.of(Behaviour.SERVER), List.of());

  /**
   * A later rule overrides an earlier one, and the pod's annotations override all. Ranges are drawn
   * from the seed and the pod's name.
   */
  public static Script of(Pod pod, List<BehaviourRule> rules, long seed) {
    ObjectMeta metadata = pod.getMetadata();
    List<Container> all = new ArrayList<>(pod.getSpec().getInitContainersList());
    all.addAll(pod.getSpec().getContainersList());
    List<Setting> settings = new ArrayList<>();
    List<String> complaints = new ArrayList<>();
    rules.forEach(rule -> addLayer(settings, rule.settingsFor(metadata.getLabelsMap())));
    addLayer(settings, annotated(metadata, Lists.transform(all, Container::getName), complaints));
    boolean job =
        Metas.controller(metadata)
            .filter(
                owner -> owner.getKind().equals("Job") && owner.getApiVersion().equals("batch/v1"))
            .isPresent();
    List<Behaviour> behaviours = new ArrayList<>();
    for (Container container : all) {
      boolean init = behaviours.size() < pod.getSpec().getInitContainersCount();
      boolean exits =
          init ? !Pods.sidecar(container) : job && !PAUSE.matcher(container.getImage()).matches();
      Behaviour usual = exits ? Behaviour.TASK : Behaviour.SERVER;
      behaviours.add(
          settings.isEmpty()
              ? usual
              : changed(
                  usual, settings, container.getName(), seed * 31 + Metas.key(pod).hashCode()));
    }
    Script script = new Script(List.copyOf(behaviours), List.copyOf(complaints));
    return script.equals(ONE_SERVER) ? ONE_SERVER : script;
  }

  /** Within a layer, a setting for one container overrides that for all. */
  private static void addLayer(List<Setting> settings, List<Setting> layer) {
    if (!layer.isEmpty()) {
      layer.stream().sorted(comparing(Setting::container)).forEach(settings::add);
    }
  }

  private static List<Setting> annotated(
      ObjectMeta pod, List<String> containers, List<String> complaints) {
    List<Setting> settings = new ArrayList<>();
    pod.getAnnotationsMap()
        .forEach(
            (name, value) -> {
              if (!name.startsWith(Setting.PREFIX) || name.equals(Marks.RUN)) {
                return;
              }
              try {
                Setting setting = Setting.parse(name, Ascii.truncate(value, 200, "…"));
                if (!setting.container().isEmpty() && !containers.contains(setting.container())) {
                  throw new BadInput(
                      "the pod has no such container "
                          + Suggestions.hint(setting.container(), containers));
                }
                settings.add(setting);
              } catch (BadInput e) {
                complaints.add("Ignoring the annotation " + name + ": " + e.getMessage());
              }
            });
    return settings;
  }

  private static Behaviour changed(
      Behaviour usual, List<Setting> settings, String container, long seed) {
    Map<Setting.Key, Duration> drawn = new EnumMap<>(Setting.Key.class);
    int exitCode = usual.exitCode();
    for (Setting setting : settings) {
      if (setting.container().isEmpty() || setting.container().equals(container)) {
        drawn.put(
            setting.key(), setting.span().draw(seed * 31 + (container + setting.key()).hashCode()));
        exitCode = setting.key() == Setting.Key.EXIT_CODE ? setting.number() : exitCode;
      }
    }
    return new Behaviour(
        drawn.get(Setting.Key.IMAGE_PULL),
        drawn.getOrDefault(Setting.Key.START_DELAY, usual.startDelay()),
        drawn.getOrDefault(Setting.Key.STOP_DELAY, usual.stopDelay()),
        drawn.getOrDefault(Setting.Key.READY_DELAY, usual.readyDelay()),
        drawn.getOrDefault(Setting.Key.UNREADY_AFTER, usual.unreadyAfter()),
        drawn.getOrDefault(Setting.Key.LIVENESS_FAILS_AFTER, usual.livenessFailsAfter()),
        drawn.getOrDefault(Setting.Key.RUN_FOR, usual.runFor()),
        exitCode);
  }
}
