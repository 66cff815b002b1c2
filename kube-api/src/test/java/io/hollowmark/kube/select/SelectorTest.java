package io.hollowmark.kube.select;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.failure.BadInput;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorTest {
  private static final Map<String, String> LABELS =
      Map.of("app", "web", "example.com/size", "5", "empty", "");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ''                            | true
      app=web                       | true
      app == web , example.com/size | true
      app=web,tier                  | false
      app!=web                      | false
      tier!=db                      | true
      app in (db, web)              | true
      app notin (db,web)            | false
      tier notin (db)               | true
      !tier                         | true
      ! app                         | false
      empty=                        | true
      tier=                         | false
      example.com/size>4            | true
      example.com/size<5            | false
      app>1                         | false
      """)
  void labelSelectorMatchesAndPrintsAsItself(String text, boolean matches) {
    Selector selector = Selector.parseLabels(text);
    assertThat(selector.matches(LABELS)).isEqualTo(matches);
    assertThat(Selector.parseLabels(selector.toString())).isEqualTo(selector);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "=web",
        "app=web,",
        "app in web",
        "app in (a",
        "app web",
        "a=b=c",
        "!",
        "app>big",
        "app<"
      })
  void malformedLabelSelectorIsRefused(String text) {
    assertThatThrownBy(() -> Selector.parseLabels(text))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("invalid label selector");
  }

  @Test
  void fieldSelectorKnowsEscapesAndEmptyValues() {
    Selector selector =
        Selector.parseFields("metadata.name=a\\,b\\=c,spec.nodeName=,status.phase!=Failed");
    assertThat(selector.pinned("metadata.name")).contains("a,b=c");
    assertThat(selector.pinned("spec.nodeName")).contains("");
    assertThat(selector.pinned("status.phase")).isEmpty();
    assertThatThrownBy(() -> Selector.parseFields("spec.nodeName")).isInstanceOf(BadInput.class);
  }

  @Test
  void selectorAsLongAsAUrlIsRead() {
    assertThat(Selector.parseLabels("a=b,".repeat(15_000) + "c").requirements()).hasSize(15_001);
    assertThat(Selector.parseFields("a=" + "x\\,".repeat(20_000)).pinned("a"))
        .contains("x,".repeat(20_000));
  }
}
