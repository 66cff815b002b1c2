package io.hollowmark.conformance.fuzz;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.patch.JsonPatch;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.StrategicMerge;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.kube.wire.WatchFrames;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.scenario.TestRuns;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * Jazzer's target. Whatever the bytes, a parser gives a result or a {@link BadInput}. The first
 * byte chooses the parser.
 */
public final class Parsers {
  private static final Pod POD =
      YamlFile.parse(
              "pod",
              """
      metadata: {name: a, labels: {k: v}, finalizers: [f]}
      spec: {containers: [{name: c, ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}], tolerations: [{key: k}]}
      status: {conditions: [{type: Ready, status: "True"}]}
      """)
          .object(Kinds.POD);

  /** One parser, with a valid input to start from. */
  record Target(String sample, Consumer<String> parser) {}

  static final List<Target> TARGETS =
      List.of(
          new Target(
              "a=b,c in (d,e),!f,g>1",
              text -> Selector.parseLabels(Selector.parseLabels(text).toString())),
          new Target("spec.nodeName=a\\,b,status.phase!=Failed", Selector::parseFields),
          new Target("1.5e3", text -> Quantities.millis(Quantities.parse(text))),
          new Target("1h2m3.5s", text -> GoDuration.format(GoDuration.parse(text))),
          new Target(
              "[{\"op\":\"move\",\"from\":\"/spec/containers/0\",\"path\":\"/spec/containers/-\"},{\"op\":\"test\",\"path\":\"/metadata/name\",\"value\":\"a\"}]",
              text ->
                  FromJson.LENIENT.object(
                      Kinds.POD, JsonPatch.apply(ToJson.object(Kinds.POD, POD), Json.parse(text)))),
          new Target(
              "{\"metadata\":{\"labels\":{\"k\":null},\"deletionTimestamp\":\"2026-01-01T00:00:00Z\"},\"spec\":{\"priority\":1}}",
              text ->
                  ToJson.object(
                      Kinds.POD,
                      FromJson.STRICT.object(
                          Kinds.POD,
                          MergePatch.apply(ToJson.object(Kinds.POD, POD), Json.parse(text))))),
          new Target(
              "{\"metadata\":{\"$deleteFromPrimitiveList/finalizers\":[\"f\"]},\"spec\":{\"$setElementOrder/containers\":[{\"name\":\"c\"}],\"containers\":[{\"name\":\"c\",\"$retainKeys\":[\"name\"]},{\"name\":\"d\",\"$patch\":\"delete\"}]}}",
              text -> StrategicMerge.apply(POD, Json.parse(text), FromJson.LENIENT)),
          new Target(
              "{\"type\":\"ADDED\",\"object\":{\"metadata\":{\"name\":\"a\"}}}\n",
              text -> frames(false, text)),
          new Target(
              WatchFrames.encode("ADDED", Envelope.wrap(Kinds.POD, POD))
                  .toString(StandardCharsets.ISO_8859_1),
              text -> frames(true, text)),
          new Target(
              """
          params: {n: 2, on1: {default: true}}
          let: {m: "${max(n, 1) % 3}"}
          partitions: [{name: a}, {name: z, namespaces: ["[n-z]*"]}]
          pools: [{count: "${n}", taints: ["k=v:NoSchedule"], capacity: {cpu: 2}, autoscale: {max: 3}}]
          pods: [{selector: a=b, set: {start-delay: 1s..2s}}]
          steps:
            - {name: s, when: "${on1}", apply: {copies: 2, manifest: &c {apiVersion: v1, kind: Pod, metadata: {name: "p${index}"}}}, wait: {poll: 1s}}
            - parallel: [{nodes: {stop: 50%}}, {faults: [{status: 429}]}, {assert: {kind: Pod, equals: !!int 2}}, {patch: {step: s, with: {a: 1}}}]
          """,
              text -> TestRuns.scenario(text.contains(":") ? text : "a:")));

  private Parsers() {}

  public static void fuzzerTestOneInput(byte[] bytes) {
    if (bytes.length > 0) {
      offer(
          TARGETS.get(Math.floorMod(bytes[0], TARGETS.size())),
          new String(bytes, 1, bytes.length - 1, StandardCharsets.ISO_8859_1));
    }
  }

  /** Writes the samples into a folder, as Jazzer's first corpus. */
  public static void main(String[] folder) throws IOException {
    for (int i = 0; i < TARGETS.size(); i++) {
      Files.writeString(
          Path.of(folder[0], "sample-" + i),
          (char) i + TARGETS.get(i).sample(),
          StandardCharsets.ISO_8859_1);
    }
  }

  /** Returns whether the parser took it. */
  @CanIgnoreReturnValue
  static boolean offer(Target target, String text) {
    try {
      target.parser().accept(text);
      return true;
    } catch (BadInput refused) {
      return false;
    }
  }

  private static void frames(boolean protobuf, String text) {
    WatchFrames frames = new WatchFrames(protobuf);
    ByteString bytes = ByteString.copyFrom(text, StandardCharsets.ISO_8859_1);
    for (ByteString half :
        List.of(bytes.substring(0, bytes.size() / 2), bytes.substring(bytes.size() / 2))) {
      frames.feed(half, frame -> Envelope.decode(Kinds.POD, frame.object()));
    }
  }
}
