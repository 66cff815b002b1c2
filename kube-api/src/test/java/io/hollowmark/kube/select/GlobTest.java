package io.hollowmark.kube.select;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
  @ParameterizedTest
  @CsvSource({
    "web-*, web-1, true",
    "web-*, xweb-1, false",
    "*, '', true",
    "a?c, abc, true",
    "a?c, ac, false",
    "[a-m]*, load, true",
    "[!a-m]*, load, false",
    "a.b, axb, false",
    "a.*, axb, false"
  })
  void matchesWholeNames(String pattern, String name, boolean matches) {
    assertThat(new Glob(pattern).matches(name)).isEqualTo(matches);
  }

  @Test
  void inFreeTextOnlyTheStarIsSpecial() {
    assertThat(Glob.ofText("*[a, b]? \\*").matches("two\nlines [a, b]? \\ and more")).isTrue();
    assertThat(Glob.ofText("*[a, b]?").matches("ax")).isFalse();
  }

  @Test
  void onlyAPlainNameIsExact() {
    assertThat(new Glob("shop").exact()).isEqualTo("shop");
    assertThat(new Glob("sho?").exact()).isEmpty();
  }

  @Test
  void brokenBracketsAreRefused() {
    assertThatThrownBy(() -> new Glob("a[")).hasMessageContaining("no partner");
    assertThatThrownBy(() -> new Glob("[z-a]")).hasMessageContaining("backwards");
  }
}
