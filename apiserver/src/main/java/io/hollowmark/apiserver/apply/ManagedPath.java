package io.hollowmark.apiserver.apply;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableList;
import io.hollowmark.kube.wire.Json;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A place in an object, in the steps that {@code managedFields} uses: {@code f:KEY} for a field,
 * {@code k:KEYS} for an element of a keyed list, and {@code v:VALUE} for an element of a set.
 */
record ManagedPath(List<String> steps) implements Comparable<ManagedPath> {
  static final ManagedPath ROOT = new ManagedPath(List.of());
  private static final String SELF = ".";
  private static final Comparator<Iterable<String>> ORDER =
      Comparators.lexicographical(Comparator.<String>naturalOrder());

  ManagedPath child(String step) {
    return new ManagedPath(
        ImmutableList.<String>builderWithExpectedSize(steps.size() + 1)
            .addAll(steps)
            .add(step)
            .build());
  }

  /**
   * The place itself, and the fields that it lies in. List elements on the way are not among them.
   */
  Stream<ManagedPath> withEnclosingFields() {
    return IntStream.rangeClosed(1, steps.size())
        .filter(length -> length == steps.size() || steps.get(length - 1).startsWith("f:"))
        .mapToObj(length -> new ManagedPath(steps.subList(0, length)));
  }

  static Set<ManagedPath> decode(JsonNode fields) {
    Set<ManagedPath> paths = new LinkedHashSet<>();
    ROOT.collect(fields, paths);
    paths.remove(ROOT);
    return paths;
  }

  static ObjectNode encode(Set<ManagedPath> paths) {
    ObjectNode root = Json.object();
    // In order, a place comes right before what lies inside it.
    ManagedPath previous = ROOT;
    ObjectNode previousNode = root;
    for (ManagedPath path : new TreeSet<>(paths)) {
      int depth = previous.steps.size();
      if (depth > 0
          && path.steps.size() > depth
          && path.steps.subList(0, depth).equals(previous.steps)) {
        previousNode.putObject(SELF);
      }
      previousNode = root;
      for (String step : path.steps) {
        previousNode = previousNode.withObjectProperty(step);
      }
      previous = path;
    }
    return root;
  }

  @Override
  public int compareTo(ManagedPath other) {
    return ORDER.compare(steps, other.steps);
  }

  /** As conflicts name it: {@code .spec.containers[name="app"].image}. */
  @Override
  public String toString() {
    return steps.stream()
        .map(
            step ->
                step.startsWith("f:")
                    ? "." + step.substring(2)
                    : step.startsWith("v:")
                        ? "[=" + step.substring(2) + "]"
                        : Json.parse(step.substring(2))
                            .propertyStream()
                            .map(key -> key.getKey() + "=" + key.getValue())
                            .collect(joining(",", "[", "]")))
        .collect(joining());
  }

  private void collect(JsonNode fields, Set<ManagedPath> into) {
    if (fields.isEmpty() || fields.has(SELF)) {
      into.add(this);
    }
    fields
        .propertyStream()
        .filter(each -> !each.getKey().equals(SELF))
        .forEach(each -> child(each.getKey()).collect(each.getValue(), into));
  }
}
