package io.hollowmark.kube.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundedDecoderTest {

  @Test
  void protobufMayHoldAsManyFieldsAsTheLimitAndNoMore() {
    // The spec is a field too.
    assertThat(
            BoundedDecoder.protobuf(Kinds.POD, withContainers(BoundedDecoder.MAX_VALUES - 1))
                .getSpec()
                .getContainersCount())
        .isEqualTo(BoundedDecoder.MAX_VALUES - 1);
    assertThatThrownBy(
            () -> BoundedDecoder.protobuf(Kinds.POD, withContainers(BoundedDecoder.MAX_VALUES)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("more than 250000 values");
  }

  @Test
  void protobufFieldsInsideAnUnknownGroupCountToo() {
    ByteString group =
        bytes(0x9b, 0x06)
            .concat(repeated(bytes(0x08, 0x00), BoundedDecoder.MAX_VALUES))
            .concat(bytes(0x9c, 0x06));
    assertThatThrownBy(() -> BoundedDecoder.protobuf(Kinds.POD, group))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("more than 250000 values");
  }

  /** No built-in message holds itself, so only groups can nest without end. */
  @ParameterizedTest
  @ValueSource(ints = {BoundedDecoder.MAX_DEPTH + 1, 10_000, 700_000})
  void protobufNestedTooDeeplyIsRefusedInAnObjectAndInItsEnvelope(int depth) {
    assertThatThrownBy(() -> BoundedDecoder.protobuf(Kinds.POD, groups(depth)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("nest");
    assertThatThrownBy(() -> Envelope.open(ByteString.copyFromUtf8("k8s\0").concat(groups(depth))))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("nest");
  }

  @Test
  void unknownProtobufFieldsWithinTheLimitsAreDropped() {
    assertThat(
            BoundedDecoder.protobuf(
                    Kinds.POD, withContainers(1).concat(groups(BoundedDecoder.MAX_DEPTH - 1)))
                .toByteString())
        .isEqualTo(withContainers(1));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, BoundedDecoder.MAX_VALUES - 2})
  void lengthBeyondTheBodyIsRefused(int containers) {
    ByteString lying = withContainers(containers).concat(bytes(0x0a, 0xff, 0xff, 0xff, 0xff, 0x07));
    assertThatThrownBy(() -> BoundedDecoder.protobuf(Kinds.POD, lying))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("not a protobuf Pod");
  }

  @Test
  void jsonMayNestAsDeepAsTheLimitAndNoDeeper() {
    assertThat(json("[".repeat(100) + "]".repeat(100), false).isArray()).isTrue();
    assertThatThrownBy(() -> json("[".repeat(101) + "]".repeat(101), false))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("nesting depth")
        .hasMessageEndingWith("(100)");
  }

  @Test
  void jsonMayHoldAsManyValuesAsTheLimitAndNoMore() {
    assertThat(json("[" + "{},".repeat(BoundedDecoder.MAX_VALUES - 2) + "{}]", false).size())
        .isEqualTo(BoundedDecoder.MAX_VALUES - 1);
    assertThatThrownBy(() -> json("[" + "{},".repeat(BoundedDecoder.MAX_VALUES - 1) + "{}]", false))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("more than 250000 values");
  }

  @Test
  void repeatedKeyIsRefusedOnlyWhenAsked() {
    assertThat(json("{\"a\":1,\"a\":2}", false).get("a").asInt()).isEqualTo(2);
    assertThatThrownBy(() -> json("{\"a\":1,\"a\":2}", true))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("Duplicate field 'a'");
  }

  @Test
  void byteOrderMarkIsPassedOverAndTextAfterTheDocumentIsNot() {
    assertThat(json("\uFEFF{\"a\":1}\r\n", false)).isEqualTo(Json.object().put("a", 1));
    assertThatThrownBy(() -> json("{} {}", false)).isInstanceOf(BadInput.class);
  }

  private static JsonNode json(String text, boolean strict) {
    return BoundedDecoder.json(ByteString.copyFromUtf8(text), strict);
  }

  private static ByteString withContainers(int count) {
    return Pod.newBuilder()
        .setSpec(
            PodSpec.newBuilder()
                .addAllContainers(Collections.nCopies(count, Container.getDefaultInstance())))
        .build()
        .toByteString();
  }

  /** Groups with the number 99, which a pod does not use, one inside the other. */
  private static ByteString groups(int depth) {
    return repeated(bytes(0x9b, 0x06), depth).concat(repeated(bytes(0x9c, 0x06), depth));
  }

  private static ByteString repeated(ByteString part, int times) {
    return ByteString.copyFrom(Collections.nCopies(times, part));
  }

  private static ByteString bytes(int... values) {
    return ByteString.copyFrom(Bytes.toArray(Ints.asList(values)));
  }
}
