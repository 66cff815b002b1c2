package io.hollowmark.scale.measure;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MeasureTest {
  @Test
  void throughputCountsOnlyTheTimeInWhichPodsWereBound() {
    BindingRate rate = new BindingRate();
    IntStream.range(0, 300).forEach(pod -> rate.bound(pod * 50_000_000L));
    rate.bound(25_000_000_000L);

    assertThat(rate.throughput()).hasValue(new BindingRate.Throughput(20, 20, 20, 20, 20));
  }

  @Test
  void serverLatencyIsInterpolatedInsideItsBucketFromWhatTheRunAdded() {
    Scrape gained = scrape(100, 1050, 1100).since(scrape(100, 1000, 1000)).orElseThrow();

    assertThat(
            gained
                .durations()
                .get(new Scrape.Series("PATCH", "nodes/status", "resource"))
                .latency())
        .isEqualTo(new Latency(100, 100, 820, 982));
  }

  @Test
  void scrapesOfTwoProcessesAreNotSubtracted() {
    assertThat(scrape(500, 1050, 1100).since(scrape(100, 1000, 1000))).isEmpty();
    assertThat(scrape(100, 5, 5).since(scrape(100, 1000, 1000))).isEmpty();
  }

  @Test
  void emulatorThatFellBehindSaysWhatToChange() {
    assertThat(new EmulatorHealth(1, 1, 900, 950, 0, 0, 0).complaint()).isEmpty();
    assertThat(new EmulatorHealth(1, 1, 10, 20, 1, 0, 0).complaint().orElseThrow())
        .contains("1 Lease was late", "fewer nodes");
    assertThat(new EmulatorHealth(1, 1, 3000, 4000, 0, 9, 3500).complaint().orElseThrow())
        .contains("3,000 ms late", "more heap");
  }

  private static Scrape scrape(int started, int fast, int all) {
    String bucket =
        "apiserver_request_duration_seconds_bucket{resource=\"nodes\",scope=\"resource\",subresource=\"status\",verb=\"PATCH\",le=\"%s\"} %d\n";
    return Scrape.parse(
        "process_start_time_seconds "
            + started
            + "\n"
            + bucket.formatted("0.1", fast)
            + bucket.formatted("1", all)
            + bucket.formatted("+Inf", all));
  }
}
