package io.hollowmark.kube.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronScheduleTest {
  /** A Thursday. */
  private static final Instant START = Instant.parse("2026-01-01T00:00:30Z");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      */5 * * * *       | UTC        | 2026-01-01T00:05:00Z
      5/15 * ? * *      | UTC        | 2026-01-01T00:05:00Z
      */60 * * * *      | UTC        | 2026-01-01T01:00:00Z
      0 */24 * * *      | UTC        | 2026-01-02T00:00:00Z
      0 0 */10 * *      | UTC        | 2026-01-11T00:00:00Z
      0 0 1 */3 *       | UTC        | 2026-04-01T00:00:00Z
      0 0 * * 1/6       | UTC        | 2026-01-05T00:00:00Z
      0 23/2 * * *      | UTC        | 2026-01-01T23:00:00Z
      @weekly           | UTC        | 2026-01-04T00:00:00Z
      @every 90s        | UTC        | 2026-01-01T00:02:00Z
      0 0 * * sun-tue   | UTC        | 2026-01-04T00:00:00Z
      0 0 * * 0,6       | UTC        | 2026-01-03T00:00:00Z
      0 0 * * */2       | UTC        | 2026-01-03T00:00:00Z
      0 0 13 * 5        | UTC        | 2026-01-02T00:00:00Z
      0 0 */1 * 1       | UTC        | 2026-01-05T00:00:00Z
      0 0 1 jan-mar/2 * | UTC        | 2026-03-01T00:00:00Z
      0 12 * * *        | Asia/Tokyo | 2026-01-01T03:00:00Z
      """)
  void findsTheNextTimeAndTheLatest(String text, ZoneId zone, Instant next) {
    CronSchedule schedule = new CronSchedule(text, zone);
    assertThat(schedule.next(START)).contains(next);
    assertThat(schedule.latest(START, next.minusMillis(1))).isEmpty();
    assertThat(schedule.latest(START, next.plusSeconds(1))).contains(next);
  }

  @Test
  void skipsToTheLastOfManyTimes() {
    assertThat(
            new CronSchedule("@hourly", ZoneOffset.UTC)
                .latest(START, Instant.parse("2036-05-05T10:00:00Z")))
        .contains(Instant.parse("2036-05-05T10:00:00Z"));
    assertThat(new CronSchedule("0 0 30 2 *", ZoneOffset.UTC).next(START)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "* * * *",
        "61 * * * *",
        "0 0 * * 7",
        "*/0 * * * *",
        "@often",
        "@every day",
        "a b c d e"
      })
  void refusesWhatIsNoSchedule(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> new CronSchedule(text, ZoneOffset.UTC));
  }
}
