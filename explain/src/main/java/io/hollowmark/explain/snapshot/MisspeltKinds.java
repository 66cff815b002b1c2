package io.hollowmark.explain.snapshot;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Counts the skipped objects of a dump that seem meant as a kind that is read. Other built-in kinds
 * and custom ones are skipped in silence.
 */
final class MisspeltKinds {
  private static final List<String> READ = Snapshot.KINDS.stream().map(Kind::name).toList();
  private static final Set<String> BUILT_IN =
      Kinds.stored().stream().map(Kind::name).collect(ImmutableSet.toImmutableSet());

  private final Multiset<String> mistakes = LinkedHashMultiset.create();
  private final Map<String, String> firstNames = new LinkedHashMap<>();

  /** Looks at an item that was skipped. */
  void skipped(String group, String kind, JsonNode item) {
    mistake(group, kind)
        .ifPresent(
            mistake -> {
              mistakes.add(mistake);
              firstNames.putIfAbsent(mistake, item.at("/metadata/name").asText());
            });
  }

  /** A sentence for each mistake. */
  List<String> notes() {
    return mistakes.entrySet().stream()
        .map(
            entry ->
                Humanize.printable(
                    "Skipped %s with %s, starting at \"%s\"."
                        .formatted(
                            Humanize.count(entry.getCount(), "object"),
                            entry.getElement(),
                            firstNames.get(entry.getElement()))))
        .toList();
  }

  private static Optional<String> mistake(String group, String kind) {
    // Only a group with a dot in its name can hold custom kinds.
    if (group.contains(".") && !DumpReader.BUILT_IN_GROUPS.contains(group)) {
      return Optional.empty();
    }
    if (kind.isEmpty()) {
      return Optional.of("no kind");
    }
    if (READ.contains(kind)) {
      return Optional.of("the kind " + kind + " in the unknown group \"" + group + "\"");
    }
    return BUILT_IN.contains(kind)
        ? Optional.empty()
        : Suggestions.nearest(kind, READ)
            .map(meant -> "the unknown kind \"" + kind + "\" " + Suggestions.hint(meant));
  }
}
