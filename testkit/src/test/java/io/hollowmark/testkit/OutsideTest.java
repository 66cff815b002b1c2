package io.hollowmark.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.TestAbortedException;

class OutsideTest {
  private static final Map<String, String> NO_SKIPS = Map.of("HOLLOWMARK_NO_SKIPS", "1");

  @TempDir private Path parent;

  @Test
  void fileBesideTheCheckoutIsFound() throws IOException {
    Path cases = Files.createDirectories(parent.resolve("shared/cases"));

    assertThat(cases(NO_SKIPS)).isEqualTo(cases);
  }

  @Test
  void missingFileSkipsOrFailsWhenSkipsAreForbidden() throws IOException {
    Files.createDirectory(parent.resolve("shared"));

    assertThatThrownBy(() -> cases(Map.of())).isInstanceOf(TestAbortedException.class);
    assertThatThrownBy(() -> cases(NO_SKIPS))
        .isInstanceOf(AssertionFailedError.class)
        .hasMessageContaining("cases is not in");
  }

  @Test
  void checkoutWithoutTheFolderSkipsUnlessTheFolderWasNamed() {
    assertThatThrownBy(() -> cases(NO_SKIPS)).isInstanceOf(TestAbortedException.class);
    assertThatThrownBy(
            () -> cases(Map.of("HOLLOWMARK_NO_SKIPS", "1", "HOLLOWMARK_SHARED", "../gone")))
        .isInstanceOf(AssertionFailedError.class);
  }

  private Path cases(Map<String, String> variables) {
    return Outside.shared("cases", parent.resolve("checkout"), variables);
  }
}
