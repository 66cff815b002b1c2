package io.hollowmark.runtime.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ParametersTest {
  @Test
  void keepsEveryValueOfANameInOrder() {
    Parameters query = Parameters.parse("command=sh&&tty&command=-c&command=echo+a%3Db%26c&");

    assertThat(query.all("command")).containsExactly("sh", "-c", "echo a=b&c");
    assertThat(query.first("command")).isEqualTo("sh");
    assertThat(query.first("tty")).isEmpty();
    assertThat(query.has("stdin")).isFalse();
  }

  @Test
  void splitsAtTheFirstEqualsSignAndDecodesNames() {
    assertThat(Parameters.parse("label%53elector=a=b").first("labelSelector")).isEqualTo("a=b");
  }

  @Test
  void flagIsSetByAnyValueButZeroAndFalse() {
    Parameters query = Parameters.parse("bare&one=1&word=no&zero=0&off=False&off=true");

    assertThat(Stream.of("bare", "one", "word", "zero", "off", "absent").filter(query::flag))
        .containsExactly("bare", "one", "word");
  }

  @Test
  void refusesABrokenEscape() {
    assertThatIllegalArgumentException().isThrownBy(() -> Parameters.parse("a=%zz"));
  }
}
