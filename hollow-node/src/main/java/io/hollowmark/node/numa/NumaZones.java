package io.hollowmark.node.numa;

import static io.hollowmark.runtime.loop.Future.failedFuture;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.placement.NumaAlignment;
import io.hollowmark.kube.placement.NumaTopology;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * What one node's zones have left. It keeps the node's {@code NodeResourceTopology} current, one
 * write at a time. Confined to the node's loop.
 */
public final class NumaZones {
  private static final Duration RETRY_DELAY = Duration.ofSeconds(2);
  private static final int NEAR = 10;
  private static final int FAR = 20;

  private final ApiClient client;
  private final NumaTopology empty;
  private final Map<String, Map<Integer, Amounts>> shares = new LinkedHashMap<>();
  private ObjectMeta metadata = ObjectMeta.getDefaultInstance();
  private Cancellable timer = Cancellable.NOTHING;
  private boolean writing;
  private boolean stale;
  private boolean stopped;

  /**
   * @param client of a user who may write these objects, which a kubelet may not
   */
  public NumaZones(String node, NumaLayout layout, ApiClient client) {
    this.client = client;
    List<Integer> numbers = IntStream.range(0, layout.zones().size()).boxed().toList();
    List<NumaTopology.Zone> zones = new ArrayList<>();
    for (int number : numbers) {
      Map<String, Long> capacity =
          NumaTopology.Zone.of(number, layout.zones().get(number)).capacity();
      zones.add(
          new NumaTopology.Zone(
              number,
              capacity,
              capacity,
              Maps.toMap(numbers, other -> other == number ? NEAR : FAR)));
    }
    empty =
        new NumaTopology(
            node,
            layout.policy(),
            NumaTopology.Scope.valueOf(Ascii.toUpperCase(layout.scope())),
            zones,
            Optional.empty());
  }

  /** Makes the server store these objects, unless it does already. */
  public static Future<Void> define(ApiClient client, Map<String, String> labels) {
    Unstructured definition =
        ObjectMetas.edit(
            NumaTopology.definition(),
            metadata -> metadata.putAllLabels(labels).putLabels(HollowLabels.NODE, "true"));
    return Retries.patiently(
        client.loop(),
        () ->
            client
                .create(Kinds.CUSTOM_RESOURCE_DEFINITION, definition)
                .<Void>mapEmpty()
                .recover(ApiException.ignoring(409)));
  }

  /**
   * Creates the object. One that exists stays as it is until {@link #changed}, when the node knows
   * its pods.
   */
  public Future<Void> create(ObjectMeta node, Map<String, String> labels) {
    metadata =
        ObjectMeta.newBuilder()
            .setName(node.getName())
            .putAllLabels(labels)
            .putLabels(HollowLabels.NODE, "true")
            .addOwnerReferences(ObjectMetas.ownerReference(Kinds.NODE, node))
            .build();
    return client
        .create(NumaTopology.KIND, object())
        .<Void>mapEmpty()
        .recover(ApiException.ignoring(409));
  }

  public boolean rejects(PodSpec pod) {
    return empty.strict() && NumaAlignment.of(pod, current()).refusal().isPresent();
  }

  public void take(Pod pod) {
    Map<Integer, Amounts> held = NumaAlignment.of(pod.getSpec(), current()).shares();
    if (!held.isEmpty()) {
      shares.put(pod.getMetadata().getUid(), held);
      changed();
    }
  }

  public void release(String podUid) {
    if (shares.remove(podUid) != null) {
      changed();
    }
  }

  /** Has the object written soon. Changes that come together share a write. */
  public void changed() {
    stale = true;
    if (!writing && !stopped) {
      writing = true;
      timer = client.loop().after(Duration.ZERO, this::write);
    }
  }

  public void stop() {
    stopped = true;
    timer.cancel();
  }

  private NumaTopology current() {
    NumaTopology left = empty;
    for (Map<Integer, Amounts> held : shares.values()) {
      left = left.less(held);
    }
    return left;
  }

  private Unstructured object() {
    return ObjectMetas.with(current().counting(shares.keySet()).toObject(), metadata);
  }

  private void write() {
    stale = false;
    Unstructured object = object();
    client
        .send(
            Call.to(Call.Verb.PATCH, NumaTopology.KIND, metadata)
                .body(PatchType.MERGE, ToJson.message(object)))
        .recover(
            failure ->
                ApiException.code(failure) == 404
                    ? client.send(Call.create(NumaTopology.KIND, object))
                    : failedFuture(failure))
        .onComplete(
            result -> {
              writing = !stopped && (stale || result.failed());
              if (writing) {
                timer =
                    client.loop().after(result.failed() ? RETRY_DELAY : Duration.ZERO, this::write);
              }
            });
  }
}
