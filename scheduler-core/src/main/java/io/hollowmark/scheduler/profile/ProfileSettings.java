package io.hollowmark.scheduler.profile;

import static java.util.Objects.requireNonNull;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Bind;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.Permit;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PluginFactory;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.PreBind;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.QueueSort;
import io.hollowmark.scheduler.plugin.Reserve;
import io.hollowmark.scheduler.plugin.Score;
import io.hollowmark.scheduler.profile.PluginSet.Choice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One entry of a configuration's {@code profiles}, from which a {@link Profile} is built. */
public final class ProfileSettings {
  public static final String DEFAULT_NAME = "default-scheduler";
  private static final Logger LOG = LoggerFactory.getLogger(ProfileSettings.class);
  private static final String MULTI_POINT = "multiPoint";
  private static final String POST_BIND = "postBind";

  private final Value source;
  private final Map<String, PluginFactory> factories;
  private final String name;
  private final int percentage;
  private final List<Choice> multiPoint;
  private final Map<ExtensionPoint, PluginSet> points = new EnumMap<>(ExtensionPoint.class);
  private final Map<String, Value> arguments = new LinkedHashMap<>();

  /**
   * @param source may be absent, for the default profile
   * @param defaults the weights of the plugins that run unless disabled, in their order
   */
  public ProfileSettings(
      Value source,
      int inheritedPercentage,
      Map<String, PluginFactory> factories,
      Map<String, Integer> defaults) {
    this.source =
        source.allowKeys("schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig");
    this.factories = factories;
    name = source.get("schedulerName").text(DEFAULT_NAME);
    percentage =
        source
            .get("percentageOfNodesToScore")
            .optional()
            .map(stated -> stated.integer(0, 100))
            .orElse(inheritedPercentage);
    Value plugins =
        source
            .get("plugins")
            .allowKeys(
                Stream.concat(
                        Stream.of(MULTI_POINT, POST_BIND),
                        Arrays.stream(ExtensionPoint.values()).map(point -> point.key))
                    .toList());
    if (!PluginSet.read(plugins.get(POST_BIND), factories.keySet()).enabled().isEmpty()) {
      throw plugins.get(POST_BIND).error("the extension point postBind is not supported");
    }
    multiPoint =
        PluginSet.read(plugins.get(MULTI_POINT), factories.keySet())
            .overDefaults(
                defaults.entrySet().stream()
                    .map(each -> new Choice(each.getKey(), each.getValue(), source))
                    .toList());
    for (ExtensionPoint point : ExtensionPoint.values()) {
      points.put(point, PluginSet.read(plugins.get(point.key), factories.keySet()));
    }
    for (Value entry : source.get("pluginConfig").list()) {
      String plugin = PluginSet.pluginName(entry.allowKeys("name", "args"), factories.keySet());
      if (arguments.put(plugin, entry.get("args")) != null) {
        throw entry.error("the plugin " + plugin + " is configured twice");
      }
      if (choices().noneMatch(choice -> choice.name().equals(plugin))) {
        LOG.warn(
            "{}: the plugin {} is configured, but the profile does not enable it",
            entry.location(),
            plugin);
      }
    }
  }

  public String name() {
    return name;
  }

  /**
   * Makes each enabled plugin once. Throws {@link BadInput} for wrong arguments, or a plugin at a
   * point that it does not serve.
   */
  public Profile build(ClusterHandle cluster) {
    Map<String, Plugin> made = new LinkedHashMap<>();
    choices()
        .forEach(choice -> made.computeIfAbsent(choice.name(), plugin -> create(choice, cluster)));
    points.forEach(
        (point, set) ->
            set.enabled()
                .forEach(
                    (plugin, choice) -> {
                      if (!point.accepts(requireNonNull(made.get(plugin)))) {
                        throw choice
                            .source()
                            .error("the plugin " + plugin + " does not run at " + point.key);
                      }
                    }));
    refuseSplit(ExtensionPoint.PRE_FILTER, ExtensionPoint.FILTER, made);
    refuseSplit(ExtensionPoint.PRE_SCORE, ExtensionPoint.SCORE, made);
    List<EnabledPlugin<QueueSort>> sorts = at(ExtensionPoint.QUEUE_SORT, QueueSort.class, made);
    List<EnabledPlugin<Bind>> binders = at(ExtensionPoint.BIND, Bind.class, made);
    if (sorts.size() != 1) {
      throw source.error(
          "the profile " + name + " needs exactly one queueSort plugin, and has " + sorts.size());
    }
    if (binders.isEmpty()) {
      throw source.error("the profile " + name + " needs a bind plugin");
    }
    List<EnabledPlugin<Observer>> observers = new ArrayList<>();
    made.forEach(
        (plugin, instance) -> {
          if (instance instanceof Observer observer) {
            observers.add(new EnabledPlugin<>("Observer", plugin, observer, 1));
          }
        });
    return new Profile(
        name,
        percentage,
        at(ExtensionPoint.PRE_ENQUEUE, PreEnqueue.class, made),
        sorts.get(0),
        at(ExtensionPoint.PRE_FILTER, PreFilter.class, made),
        at(ExtensionPoint.FILTER, Filter.class, made),
        at(ExtensionPoint.POST_FILTER, PostFilter.class, made),
        at(ExtensionPoint.SCORE, Score.class, made),
        at(ExtensionPoint.RESERVE, Reserve.class, made),
        at(ExtensionPoint.PERMIT, Permit.class, made),
        at(ExtensionPoint.PRE_BIND, PreBind.class, made),
        binders,
        observers);
  }

  private Stream<Choice> choices() {
    return Stream.concat(
        multiPoint.stream(),
        points.values().stream().flatMap(set -> set.enabled().values().stream()));
  }

  /** Filters and scores prepare their own work, so that part cannot be switched off alone. */
  private void refuseSplit(
      ExtensionPoint preparation, ExtensionPoint work, Map<String, Plugin> made) {
    PluginSet prepared = requireNonNull(points.get(preparation));
    for (EnabledPlugin<? extends Plugin> each : at(work, work.type, made)) {
      boolean separable =
          preparation.type != work.type && preparation.type.isInstance(each.plugin());
      if (!separable
          && prepared.disabled().contains(each.name())
          && !prepared.enabled().containsKey(each.name())) {
        throw source
            .get("plugins")
            .get(preparation.key)
            .error(
                "the plugin "
                    + each.name()
                    + " cannot be disabled at "
                    + preparation.key
                    + " alone; disable it at "
                    + work.key
                    + " too");
      }
    }
  }

  private Plugin create(Choice choice, ClusterHandle cluster) {
    try {
      return requireNonNull(
          requireNonNull(factories.get(choice.name()))
              .create(arguments.getOrDefault(choice.name(), source.get("args")), cluster));
    } catch (BadInput e) {
      throw e;
    } catch (RuntimeException | LinkageError e) {
      throw new BadInput(
          choice.source().location() + ": cannot create the plugin " + choice.name() + ": " + e, e);
    }
  }

  private <P extends Plugin> List<EnabledPlugin<P>> at(
      ExtensionPoint point, Class<P> type, Map<String, Plugin> made) {
    return requireNonNull(points.get(point)).overMultiPoint(multiPoint).stream()
        .filter(choice -> type.isInstance(made.get(choice.name())))
        .map(
            choice ->
                new EnabledPlugin<>(
                    type.getSimpleName(),
                    choice.name(),
                    type.cast(requireNonNull(made.get(choice.name()))),
                    choice.weight()))
        .toList();
  }
}
