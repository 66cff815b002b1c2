package io.hollowmark.kube.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.DateTimeException;
import java.time.Instant;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimesTest {
  @Test
  void writesAndReadsWhatJavasFormatterDoes() {
    LongStream.concat(
            LongStream.of(-62_135_596_800L, -1, 0, 951_782_400, 253_402_300_799L, 253_402_300_800L),
            new Random(1).longs(2000, 0, 253_402_300_799L))
        .mapToObj(Instant::ofEpochSecond)
        .forEach(
            instant -> {
              assertThat(Times.format(Times.of(instant))).isEqualTo(instant.toString());
              assertThat(Times.parse(instant.toString())).isEqualTo(instant);
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"2025-01-01t00:00:00z", "2025-01-01T01:00:00+01:00", "2025-01-01T00:00:00.000Z"})
  void readsTheOtherFormsOfRfc3339(String text) {
    assertThat(Times.parse(text)).isEqualTo(Instant.ofEpochSecond(1_735_689_600));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "2025-13-01T00:00:00Z",
        "2025-01-01T24:00:00Z",
        "2025-01-01 00:00:00Z",
        "2025-01-01T00:00:0xZ",
        "2025-01-01T00:00:001"
      })
  void refusesWhatIsNoTime(String text) {
    assertThatThrownBy(() -> Times.parse(text)).isInstanceOf(DateTimeException.class);
  }
}
