package io.hollowmark.scenario.steps;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.client.Query;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Glob;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scenario.file.Action;
import io.hollowmark.scenario.file.Secrets;
import io.hollowmark.scenario.file.Selection;
import io.hollowmark.scenario.measure.Figures;
import io.hollowmark.scenario.measure.Measurements;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Carries out {@code assert} steps. Unlike other steps they may look at objects that the run did
 * not make.
 */
record Assertions(RunInformers informers, Inventory inventory, Measurements measurements) {
  Future<Void> metric(Action.AssertMetric wanted) {
    return measurements
        .figures()
        .map(
            figures -> {
              Map<String, Number> metrics = new LinkedHashMap<>(figures.metrics());
              metrics.putAll(
                  ImmutableMap.of(
                      "pods.created",
                      figures.pods().created(),
                      "pods.peakReady",
                      figures.pods().peakReady(),
                      "pods.peakDistinctIps",
                      figures.pods().peakDistinctIps()));
              Number value = metrics.get(wanted.metric());
              if (value == null && !neverSent(wanted.metric(), figures)) {
                throw new StepFailed(
                    ("nothing has been measured for "
                            + wanted.metric()
                            + " "
                            + Suggestions.hint(wanted.metric(), metrics.keySet())
                            + " "
                            + String.join(" ", figures.notes()))
                        .strip());
              }
              double found = value == null ? 0 : value.doubleValue();
              wanted
                  .bounds()
                  .complaint(found)
                  .ifPresent(
                      complaint -> {
                        double excess = found - wanted.bounds().most();
                        if (excess > 0
                            && excess
                                <= (double)
                                    measurements.ownDelay(wanted.metric(), found).toMillis()) {
                          throw new CannotRun(
                              wanted.metric()
                                  + " is "
                                  + complaint
                                  + ", but the emulator was short of CPU for long enough to cause that. Use fewer nodes or a lower rate, or free the machine's cores.");
                        }
                        throw new StepFailed(wanted.metric() + " is " + complaint);
                      });
              return null;
            });
  }

  Future<Void> objects(Action.AssertObjects wanted) {
    Selection selection = wanted.targets();
    Kind<?> kind =
        inventory
            .kindNamed(selection.kind())
            .orElseThrow(() -> new StepFailed("this run has made no " + selection.kind()));
    Set<Ref> ofStep =
        inventory.present().stream()
            .filter(target -> target.step().equals(selection.step()))
            .map(Target::ref)
            .collect(toImmutableSet());
    return informers
        .list(
            kind, Query.in(selection.namespace().exact()).withLabels(selection.labels().toString()))
        .map(
            listed -> {
              List<JsonNode> objects =
                  listed.stream()
                      .filter(
                          object ->
                              selection.matches(kind.name(), ObjectMetas.of(object))
                                  && (selection.step().isEmpty()
                                      || ofStep.contains(Ref.of(kind, ObjectMetas.of(object)))))
                      .<JsonNode>map(object -> ToJson.object(kind, object))
                      .filter(object -> mismatch(object, wanted.where()).isEmpty())
                      .limit(selection.limit())
                      .toList();
              wanted
                  .count()
                  .complaint(objects.size())
                  .ifPresent(
                      complaint -> {
                        throw new StepFailed(
                            "the number of matching " + kind.plural() + " is " + complaint);
                      });
              objects.forEach(
                  object ->
                      mismatch(object, wanted.each())
                          .ifPresent(
                              problem -> {
                                throw new StepFailed(
                                    kind.name()
                                        + " "
                                        + object.at("/metadata/name").asText()
                                        + ": "
                                        + problem);
                              }));
              return null;
            });
  }

  /**
   * A request of a known verb and resource that nobody has sent has the count zero. A misspelt one
   * must not.
   */
  private static boolean neverSent(String metric, Figures figures) {
    Matcher parts =
        Pattern.compile("(api|client)\\.(GET|LIST|POST|PUT|PATCH|DELETE)\\.(\\w+)(/\\w+)?\\.count")
            .matcher(metric);
    return parts.matches()
        && (parts.group(1).equals("client") || figures.notes().isEmpty())
        && Kinds.stored().stream().anyMatch(kind -> kind.plural().equals(parts.group(3)));
  }

  /** A path is written with dots or, where a key has dots of its own, as a JSON Pointer. */
  private static Optional<String> mismatch(JsonNode object, Map<String, String> fields) {
    return fields.entrySet().stream()
        .flatMap(
            field -> {
              String found =
                  object
                      .at(
                          field.getKey().startsWith("/")
                              ? field.getKey()
                              : "/" + field.getKey().replace('.', '/'))
                      .asText();
              return Glob.ofText(field.getValue()).matches(found)
                  ? Stream.empty()
                  : object.path("kind").asText().equals("Secret") && Secrets.isData(field.getKey())
                      ? Stream.of(field.getKey() + " is not as expected")
                      : Stream.of(
                          field.getKey()
                              + " is \""
                              + found
                              + "\", expected \""
                              + field.getValue()
                              + "\"");
            })
        .findFirst();
  }
}
