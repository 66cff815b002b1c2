package io.hollowmark.kube.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.failure.BadInput;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class YamlFileTest {
  private static final String CLEAN = "base: &base {cpu: 0.5}\npool:\n  <<: *base\n  name: größe\n";

  @ParameterizedTest
  @CsvSource({"UTF-8, ''", "UTF-8, \uFEFF", "UTF-16LE, \uFEFF", "UTF-16BE, \uFEFF"})
  void fileAsEditorsSaveItReadsLikeACleanOne(Charset charset, String mark) {
    List<Value> documents =
        YamlFile.parseAll(
            "f",
            (mark + "---\n# nothing\n---\n" + CLEAN + "---\n")
                .replace("\n", "\r\n")
                .getBytes(charset));

    assertThat(documents)
        .singleElement()
        .extracting(document -> document.get("pool").textMap())
        .isEqualTo(Map.of("cpu", "0.5", "name", "größe"));
  }

  @Test
  void jsonDocumentsMayFollowOneAnotherAndKeepTheirLines() {
    List<Value> documents =
        YamlFile.parseAll(
            "f", "{\n\t\"a\": [{}, {}]\n}\n{\"b\": 1}{\"c\": 2}\n---\nd: {}\n".getBytes(UTF_8));

    assertThat(documents)
        .extracting(each -> each.location() + " " + each.toJson())
        .containsExactly("f:1 {\"a\":[{},{}]}", "f:4 {\"b\":1}", "f:4 {\"c\":2}", "f:6 {\"d\":{}}");
    assertThatThrownBy(() -> YamlFile.parse("f", "a: {}\n{}")).hasMessageStartingWith("f:2");
  }

  @Test
  void otherEncodingIsRefusedByName() {
    assertThatThrownBy(() -> YamlFile.parseAll("f", CLEAN.getBytes(StandardCharsets.ISO_8859_1)))
        .hasMessage("f: not UTF-8 text; save it as UTF-8");
  }

  @Test
  void repeatedKeyIsRefusedSoThatNothingIsLost() {
    assertThatThrownBy(() -> YamlFile.parse("f", "a: 1\na: 2"))
        .hasMessage("f:2: the key \"a\" appears twice");
  }

  @Test
  void nestingIsAllowedUpToItsLimit() {
    IntFunction<String> nested = depth -> "[".repeat(depth) + "]".repeat(depth);

    assertThat(YamlFile.parse("f", nested.apply(YamlFile.MAX_DEPTH)).isList()).isTrue();
    assertThatThrownBy(() -> YamlFile.parse("f", nested.apply(YamlFile.MAX_DEPTH + 2)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("100");
    assertThatThrownBy(() -> YamlFile.parse("f", "&loop [*loop]"))
        .hasMessageContaining("nested more than 100 deep");
  }

  @Test
  void aliasesExpandUpToTheirLimit() {
    IntFunction<String> bomb =
        levels ->
            "l0: &l0 x\n"
                + IntStream.rangeClosed(1, levels)
                    .mapToObj(
                        level ->
                            "l"
                                + level
                                + ": &l"
                                + level
                                + " ["
                                + ("*l" + (level - 1) + ",").repeat(10)
                                + "]\n")
                    .collect(joining());

    assertThat(YamlFile.parse("f", bomb.apply(5)).get("l5").list()).hasSize(10);
    assertThatThrownBy(() -> YamlFile.parse("f", bomb.apply(30)))
        .hasMessageContaining("more than 1000000 values");
  }

  @Test
  void sizeIsAllowedUpToItsLimit() {
    byte[] full = ("#" + "-".repeat(62) + "\n").repeat(YamlFile.MAX_BYTES / 64).getBytes(UTF_8);

    assertThat(YamlFile.parseAll("f", full)).isEmpty();
    assertThatThrownBy(() -> YamlFile.parseAll("f", Arrays.copyOf(full, full.length + 1)))
        .hasMessage("f: larger than the limit of 16 MiB");
  }

  @Test
  void noBreakSpaceIsNamedAsTheCause() {
    assertThatThrownBy(() -> YamlFile.parse("f", "a:\u00a01\nb: 2"))
        .hasMessageContainingAll("f:2: ", "no-break space");
  }
}
