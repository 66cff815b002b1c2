package io.hollowmark.apiserver.resource;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NameFormatTest {
  @ParameterizedTest
  @CsvSource({
    "LABEL, a-1, a.b",
    "SUBDOMAIN, a.b, a..b",
    "HOST_LABEL, a1, 1a",
    "PATH_SEGMENT, A:b, ..",
    "QUALIFIED, a.b/C_d, a/b/c",
    "PORT_NAME, h2, 80",
    "DATA_KEY, .a, ..a"
  })
  void tellsAValidNameFromItsNeighbour(NameFormat format, String valid, String invalid) {
    assertThat(format.accepts(valid)).isTrue();
    assertThat(format.accepts(invalid)).isFalse();
  }
}
