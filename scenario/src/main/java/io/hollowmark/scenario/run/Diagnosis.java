package io.hollowmark.scenario.run;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Comparators;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.explain.Explainer;
import io.hollowmark.explain.Explanation;
import io.hollowmark.explain.snapshot.LiveReader;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.scenario.steps.StepRunner;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Explains the workloads that waits gave up on, from a fresh snapshot of every partition. */
final class Diagnosis {
  private Diagnosis() {}

  /** Blocks. The reasoning happens on the caller's thread, since it may take seconds. */
  static Explanation of(
      List<StepRunner.Stall> stalls, Map<String, ApiClient> partitions, ApiClient nodeServer) {
    if (stalls.isEmpty()) {
      return new Explanation(List.of(), List.of());
    }
    Set<Ref> awaited =
        stalls.stream().flatMap(stall -> stall.workloads().stream()).collect(toImmutableSet());
    // What has not moved for a wait's whole patience is stuck, however short that was.
    Duration patience =
        stalls.stream()
            .map(stall -> stall.stallAfter().dividedBy(2))
            .reduce(Explainer.USUAL_PATIENCE, Comparators::min);
    Map<String, Snapshot> snapshots = new LinkedHashMap<>();
    try {
      partitions.forEach(
          (name, client) ->
              snapshots.put(
                  name, client.loop().await(() -> LiveReader.read(client, nodeServer, ""))));
    } catch (CannotRun | ApiException e) {
      return new Explanation(
          List.of(), List.of("The stall could not be explained: " + e.getMessage()));
    }
    Map<String, String> classHolders = new LinkedHashMap<>();
    snapshots.forEach(
        (name, snapshot) ->
            snapshot
                .all(Kinds.PRIORITY_CLASS)
                .forEach(each -> classHolders.putIfAbsent(each.getMetadata().getName(), name)));
    List<Explanation> parts =
        snapshots.values().stream()
            .map(
                snapshot -> new Explainer(snapshot, patience, classHolders).explainAwaited(awaited))
            .toList();
    return new Explanation(
        parts.stream().flatMap(part -> part.findings().stream()).toList(),
        parts.stream().flatMap(part -> part.notes().stream()).distinct().toList());
  }
}
