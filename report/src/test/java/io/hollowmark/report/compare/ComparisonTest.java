package io.hollowmark.report.compare;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.failure.BadInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ComparisonTest {
  private static final String P99 = "api.PATCH.nodes/status.p99Millis";
  private static final Runs GOOD = runs(P99, 806, 877, 921, 823, 915, 955, 869);
  private static final Runs BAD = runs(P99, 1005, 1021, 1005, 1002, 1022);

  @Test
  void badRunsOfTheLatencyIncidentRegressedFromTheGoodOnes() {
    assertThat(verdict(GOOD, BAD)).isEqualTo(MetricChange.Verdict.REGRESSED);
    assertThat(verdict(BAD, GOOD)).isEqualTo(MetricChange.Verdict.UNCHANGED);
  }

  @Test
  void oneRunAgainstOneCannotTell() {
    Comparison comparison = Comparison.of(runs(P99, 806), runs(P99, 1022), List.of(), 0.05);

    assertThat(comparison.verdict()).isEqualTo(MetricChange.Verdict.CANNOT_TELL);
    assertThat(comparison.text()).contains("at least 1 more run a side");
  }

  @Test
  void fewerPodsASecondIsWorse() {
    String rate = "scheduling.podsPerSecond";

    assertThat(verdict(runs(rate, 100, 101, 99), runs(rate, 80, 81, 79)))
        .isEqualTo(MetricChange.Verdict.REGRESSED);
  }

  @Test
  void suggestedNumberOfRunsSettlesTheQuestion() {
    MetricChange open =
        Comparison.of(runs(P99, 800, 900), runs(P99, 950, 1050), List.of(), 0.05).changes().get(0);
    int pairs = (2 + open.moreRuns().orElseThrow() + 1) / 2;
    BiFunction<Double, Double, Runs> repeated =
        (low, high) ->
            runs(
                P99,
                IntStream.range(0, 2 * pairs).mapToDouble(i -> i % 2 == 0 ? low : high).toArray());

    assertThat(open.verdict()).isEqualTo(MetricChange.Verdict.CANNOT_TELL);
    assertThat(verdict(repeated.apply(800.0, 900.0), repeated.apply(950.0, 1050.0)))
        .isEqualTo(MetricChange.Verdict.REGRESSED);
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "1, 5", "30, 3"})
  void withoutARealChangeAtMostOneComparisonInTwentyRaisesAnAlarm(int metrics, int runs) {
    Random random = new Random(62064);
    Supplier<Runs> noisy =
        () ->
            new Runs(
                Stream.generate(
                        () ->
                            IntStream.range(0, metrics)
                                .boxed()
                                .collect(
                                    toMap(
                                        i -> "m" + i,
                                        i -> 900 * Math.exp(0.3 * random.nextGaussian()))))
                    .limit(runs)
                    .toList(),
                Set.of(),
                List.of(),
                Set.of());

    assertThat(
            IntStream.range(0, 300)
                .filter(
                    trial -> verdict(noisy.get(), noisy.get()) == MetricChange.Verdict.REGRESSED)
                .count())
        .isLessThanOrEqualTo(15);
  }

  @Test
  void invalidRunIsLeftOutAndNamed(@TempDir Path folder) throws IOException {
    for (String verdict : List.of("passed", "invalid")) {
      Files.writeString(
          Files.createDirectory(folder.resolve(verdict)).resolve("report.json"),
          "{\"formatVersion\": 1, \"verdict\": \""
              + verdict
              + "\", \"metrics\": {\""
              + P99
              + "\": 1}}");
    }
    Runs read = Runs.read(folder);

    assertThat(read.metrics()).hasSize(1);
    assertThat(Comparison.of(read, GOOD, List.of(), 0.05).notes())
        .contains("Left out as invalid: " + folder.resolve("invalid/report.json"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      "scenario": "other"       | scenario
      "params": {"poll": true}  | params.poll
      "cluster": {"nodes": 7}   | cluster.nodes
      """)
  void folderOfUnrelatedRunsIsRefused(String difference, String key, @TempDir Path folder)
      throws IOException {
    save(folder, "run-1", "\"seed\": 1");
    save(folder, "run-2", "\"seed\": 2");
    assertThat(Runs.read(folder).metrics()).hasSize(2);

    save(folder, "", difference);
    assertThatThrownBy(() -> Runs.read(folder))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("differ in " + key);
  }

  @Test
  void copyOfAReportIsNoSecondRun(@TempDir Path folder) throws IOException {
    save(folder, "run-1", "\"runId\": \"a\"");
    save(folder, "latest", "\"runId\": \"a\"");

    assertThat(Runs.read(folder).metrics()).hasSize(1);
  }

  @Test
  void distortedFigureIsNeitherARegressionNorUnchanged(@TempDir Path folder) throws IOException {
    save(
        folder,
        "run-1",
        "\"objectives\": [{\"metric\": \"" + P99 + "\", \"verdict\": \"distorted\"}]");
    save(folder, "run-2", "\"objectives\": []");

    assertThat(Comparison.of(GOOD, Runs.read(folder), List.of(), 0.05).text())
        .contains("the emulator distorted it")
        .endsWith("Result: cannot tell");
  }

  private static void save(Path folder, String run, String keys) throws IOException {
    Files.writeString(
        Files.createDirectories(folder.resolve(run)).resolve("report.json"),
        "{\"formatVersion\": 1, \"metrics\": {\"%s\": 5000}, %s}".formatted(P99, keys));
  }

  private static MetricChange.Verdict verdict(Runs base, Runs next) {
    return Comparison.of(base, next, List.of(), 0.05).verdict();
  }

  private static Runs runs(String metric, double... values) {
    return new Runs(
        Arrays.stream(values).mapToObj(value -> Map.of(metric, value)).toList(),
        Set.of(),
        List.of(),
        Set.of());
  }
}
