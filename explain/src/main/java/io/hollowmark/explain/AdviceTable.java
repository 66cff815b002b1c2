package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Chooses advice by what a message from Kubernetes says. A message that no row matches gets none.
 */
final class AdviceTable {
  private record Row(Pattern pattern, String advice) {}

  private final List<Row> rows;

  AdviceTable() {
    this(List.of());
  }

  private AdviceTable(List<Row> rows) {
    this.rows = rows;
  }

  /** A table with one more row. The advice may quote the pattern's first group as {@code $1}. */
  AdviceTable when(String pattern, String advice) {
    return new AdviceTable(
        Stream.concat(rows.stream(), Stream.of(new Row(Pattern.compile(pattern), advice)))
            .toList());
  }

  /** The advice of the first row that matches. */
  String first(String message) {
    return matches(message).findFirst().orElse("");
  }

  /** The advice of every match, for a message that lists several reasons. */
  String all(String message) {
    return matches(message).distinct().collect(joining(" "));
  }

  private Stream<String> matches(String message) {
    return rows.stream()
        .flatMap(
            row ->
                row.pattern()
                    .matcher(message)
                    .results()
                    .map(
                        match ->
                            match.groupCount() == 0
                                ? row.advice()
                                : row.advice().replace("$1", match.group(1))));
  }
}
