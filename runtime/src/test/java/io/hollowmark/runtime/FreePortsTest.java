package io.hollowmark.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FreePortsTest {
  @Test
  void portsDifferAndLieBelowThoseThatLinuxHandsOut() {
    assertThat(IntStream.generate(FreePorts::next).limit(20).boxed().toList())
        .doesNotHaveDuplicates()
        .allMatch(port -> port > 1024 && port < 32_768);
  }
}
