package io.hollowmark.conformance.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParsersTest {
  private static final List<String> SPLICES =
      List.of(
          "",
          "null",
          "[]",
          "{}",
          "-",
          "99999999999999999999",
          "\0",
          "*",
          "$",
          "\\",
          "\"",
          "!!int ",
          "!!bool ",
          "e999",
          "/");

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
  void damagedInputIsTakenOrRefusedAndNeverCrashes(int parser) {
    Parsers.Target target = Parsers.TARGETS.get(parser);
    Random random = new Random(parser);
    Set<Boolean> outcomes = new HashSet<>(Set.of(Parsers.offer(target, target.sample())));
    for (int trial = 0; trial < 400; trial++) {
      int at = random.nextInt(target.sample().length());
      String damaged =
          new StringBuilder(target.sample())
              .replace(at, at + random.nextInt(6), SPLICES.get(random.nextInt(SPLICES.size())))
              .toString();
      org.assertj.core.api.Assertions.assertThatCode(
              () -> outcomes.add(Parsers.offer(target, damaged)))
          .as(damaged)
          .doesNotThrowAnyException();
    }

    assertThat(outcomes).containsExactlyInAnyOrder(true, false);
  }
}
