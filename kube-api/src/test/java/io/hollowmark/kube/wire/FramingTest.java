package io.hollowmark.kube.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FramingTest {
  private static final List<Pod> PODS =
      Stream.of("a", "b".repeat(300), "é")
          .map(name -> Pod.newBuilder().setMetadata(ObjectMetas.named("ns", name)).build())
          .toList();

  @ParameterizedTest
  @CsvSource({"true,1", "true,7", "true,10000", "false,1", "false,7", "false,10000"})
  void eventsComeOutWholeHoweverTheStreamIsCut(boolean protobuf, int chunk) {
    ByteString stream =
        ByteString.copyFrom(
            PODS.stream()
                .map(
                    pod ->
                        protobuf
                            ? WatchFrames.encode("ADDED", Envelope.wrap(Kinds.POD, pod))
                            : ByteString.copyFromUtf8(
                                "{\"type\":\"ADDED\",\"object\":"
                                    + ToJson.object(Kinds.POD, pod)
                                    + "}\n"))
                .toList());
    WatchFrames frames = new WatchFrames(protobuf);
    List<Pod> heard = new ArrayList<>();
    for (int at = 0; at < stream.size(); at += chunk) {
      frames.feed(
          stream.substring(at, Math.min(stream.size(), at + chunk)),
          frame -> heard.add(Envelope.decode(Kinds.POD, frame.object())));
    }
    assertThat(heard).isEqualTo(PODS);
  }

  @ParameterizedTest
  @ValueSource(ints = {WatchFrames.MAX_FRAME_BYTES + 1, -1})
  void oversizedFrameIsRefusedByItsLengthAlone(int length) {
    assertThatThrownBy(
            () ->
                new WatchFrames(true)
                    .feed(ByteString.copyFrom(Ints.toByteArray(length)), frame -> {}))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("16 MiB");
  }

  @Test
  void endlessLineIsRefused() {
    assertThatThrownBy(
            () ->
                new WatchFrames(false)
                    .feed(
                        ByteString.copyFrom(new byte[WatchFrames.MAX_FRAME_BYTES + 1]),
                        frame -> {}))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("16 MiB");
  }

  @Test
  void listIsFramedAroundEncodedObjects() {
    ListMeta metadata = ListMeta.newBuilder().setResourceVersion("7").setContinue("more").build();
    ByteString body =
        ByteString.copyFrom(
            ImmutableList.copyOf(
                ListPage.parts(
                    Kinds.POD, metadata, PODS.stream().map(Pod::toByteString).toList())));
    List<Pod> read = new ArrayList<>();
    assertThat(Envelope.open(body).getTypeMeta().getKind()).isEqualTo("PodList");
    assertThat(ListPage.decode(Kinds.POD, body, read::add)).isEqualTo(metadata);
    assertThat(read).isEqualTo(PODS);
  }

  @Test
  void objectOfAListIsHandedOverBeforeTheNextIsDecoded() {
    ByteString body =
        ByteString.copyFrom(
            ImmutableList.copyOf(
                ListPage.parts(
                    Kinds.POD,
                    ListMeta.getDefaultInstance(),
                    List.of(PODS.get(0).toByteString(), ByteString.copyFromUtf8("no pod")))));
    List<Pod> read = new ArrayList<>();

    assertThatThrownBy(() -> ListPage.decode(Kinds.POD, body, read::add))
        .isInstanceOf(BadInput.class);
    assertThat(read).containsExactly(PODS.get(0));
  }
}
