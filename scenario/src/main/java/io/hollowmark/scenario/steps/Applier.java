package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StrategicDiff;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.scenario.file.Action;
import io.hollowmark.scenario.file.ApplyOrder;
import io.hollowmark.scenario.file.Copies;
import io.hollowmark.scenario.file.WaitSpec;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Creates the objects of an {@code apply} step. It updates one that the run made before, and
 * refuses to touch any other.
 */
final class Applier {
  /** Waits as a step does. */
  interface Waits {
    Future<Void> until(WaitSpec.Goal goal, List<Target> targets);
  }

  private final StepClients clients;
  private final RunInformers informers;
  private final Inventory inventory;
  private final Namespaces namespaces;
  private final RunLabels runLabels;
  private final ObjectUpdater updater;
  private final RestMapper kinds;
  private final OverlapCheck overlaps;

  Applier(
      StepClients clients,
      RunInformers informers,
      Inventory inventory,
      Namespaces namespaces,
      RunLabels runLabels,
      ObjectUpdater updater) {
    this.updater = updater;
    this.clients = clients;
    this.informers = informers;
    this.inventory = inventory;
    this.namespaces = namespaces;
    this.runLabels = runLabels;
    kinds = new RestMapper(clients.front());
    overlaps = new OverlapCheck(clients.front(), runLabels.runId());
  }

  /**
   * One job for each copy. What the jobs write is added to the list, but for helm's hooks, which
   * they wait for themselves.
   */
  Iterator<Pacer.Job> jobs(Action.Apply action, String step, List<Target> written, Waits waits) {
    Copies copies = action.copies();
    Map<Ref, Future<Void>> once = new LinkedHashMap<>();
    return IntStream.range(0, copies.count())
        .mapToObj(
            index -> {
              ApplyOrder<ObjectNode> order =
                  ApplyOrder.of(
                      copies.copy(index), object -> object, object -> held(object).isPresent());
              BiFunction<List<ObjectNode>, List<Target>, Future<Void>> write =
                  (objects, into) ->
                      inTurn(
                          objects,
                          object ->
                              kinds
                                  .of(object)
                                  .compose(
                                      kind ->
                                          apply(
                                              kind,
                                              object,
                                              step,
                                              action.everywhere(),
                                              once,
                                              into)));
              Function<ObjectNode, Future<Void>> hook =
                  object -> {
                    List<Target> made = new ArrayList<>();
                    return removeEarlier(object, once, waits)
                        .compose(gone -> write.apply(List.of(object), made))
                        .compose(
                            wrote ->
                                waits.until(
                                    WaitSpec.Goal.READY,
                                    made.stream()
                                        .filter(
                                            each ->
                                                each.kind().equals(Kinds.JOB)
                                                    || each.kind().equals(Kinds.POD))
                                        .toList()));
                  };
              return new Pacer.Job(
                  order.all().size(),
                  order.all().stream().mapToInt(this::pods).sum(),
                  () ->
                      write
                          .apply(order.foundation(), written)
                          .compose(founded -> inTurn(order.before(), hook))
                          .compose(prepared -> write.apply(order.main(), written))
                          .compose(
                              wrote ->
                                  order.after().isEmpty()
                                      ? succeededFuture()
                                      : waits.until(
                                          WaitSpec.Goal.READY,
                                          order.main().stream()
                                              .flatMap(object -> held(object).stream())
                                              .toList()))
                          .compose(ready -> inTurn(order.after(), hook)));
            })
        .iterator();
  }

  private static Future<Void> inTurn(
      List<ObjectNode> objects, Function<ObjectNode, Future<Void>> work) {
    Future<Void> chain = succeededFuture();
    for (ObjectNode object : objects) {
      chain = chain.compose(previous -> work.apply(object));
    }
    return chain;
  }

  /** The run's object of this manifest, whose kind may have no namespace. */
  private Optional<Target> held(JsonNode manifest) {
    return Stream.of(manifest.at("/metadata/namespace").asText(), "")
        .flatMap(
            namespace ->
                inventory
                    .find(
                        new Ref(
                            manifest.path("kind").asText(),
                            namespace,
                            manifest.at("/metadata/name").asText()))
                    .stream())
        .findFirst();
  }

  /** helm deletes what a hook made last time. */
  private Future<Void> removeEarlier(JsonNode hook, Map<Ref, Future<Void>> once, Waits waits) {
    return held(hook)
        .filter(earlier -> earlier.kind().equals(Kinds.JOB) || earlier.kind().equals(Kinds.POD))
        .map(
            earlier ->
                updater
                    .delete(earlier)
                    .work()
                    .get()
                    .compose(deleted -> waits.until(WaitSpec.Goal.GONE, List.of(earlier)))
                    .onSuccess(gone -> once.remove(earlier.ref())))
        .orElseGet(Future::succeededFuture);
  }

  private int pods(JsonNode object) {
    return switch (object.path("kind").asText()) {
      case "Pod" -> 1;
      case "DaemonSet" -> informers.nodes().size();
      case "Job" -> object.at("/spec/parallelism").asInt(1);
      default -> object.at("/spec/template").isObject() ? object.at("/spec/replicas").asInt(1) : 0;
    };
  }

  private <T extends Message> Future<Void> apply(
      Kind<T> kind,
      ObjectNode manifest,
      String step,
      boolean everywhere,
      Map<Ref, Future<Void>> once,
      List<Target> written) {
    if (!kind.namespaced()) {
      manifest.withObjectProperty("metadata").remove("namespace");
    }
    runLabels.apply(manifest);
    T object = FromJson.LENIENT.object(kind, manifest);
    ObjectMeta meta = ObjectMetas.of(object);
    if (kind.equals(Kinds.NAMESPACE)) {
      return namespaces.ensure(meta);
    }
    Future<Void> place =
        kind.namespaced()
            ? namespaces.ensure(ObjectMetas.named("", meta.getNamespace()))
            : succeededFuture();
    return once.computeIfAbsent(
        Ref.of(kind, meta),
        ref ->
            place
                .compose(there -> checkNeighbours(ref, manifest))
                .compose(harmless -> informers.follow(kind))
                .compose(
                    watched -> {
                      boolean ours = inventory.holds(ref);
                      Target target = inventory.expect(kind, meta, step);
                      PodSpec earlier = target.appliedSpec();
                      if (object instanceof Pod pod) {
                        target.applied(pod.getSpec());
                      }
                      if (everywhere && !ours && !kind.namespaced()) {
                        target.spread();
                      }
                      return clients
                          .write(
                              target,
                              server ->
                                  !ours
                                      ? create(server, kind, object, target)
                                      : object instanceof Pod pod
                                          ? server.patch(
                                              kind,
                                              meta,
                                              PatchType.STRATEGIC,
                                              podUpdate(earlier, pod))
                                          : server.patch(kind, meta, PatchType.MERGE, manifest))
                          .recover(refusal -> failedFuture(target.failure(refusal)))
                          .onSuccess(stored -> written.add(updater.wrote(target, stored)))
                          .mapEmpty();
                    }));
  }

  /**
   * Admission adds mounts, volumes and tolerations to a pod's lists, and they may not be taken out
   * again. So this sends only what differs from the last manifest, and the metadata and images,
   * which another step may have changed since.
   */
  private static ObjectNode podUpdate(PodSpec earlier, Pod wanted) {
    PodSpec.Builder settled = earlier.toBuilder();
    settled.getInitContainersBuilderList().forEach(Container.Builder::clearImage);
    settled.getContainersBuilderList().forEach(Container.Builder::clearImage);
    return StrategicDiff.between(
        Pod.newBuilder().setSpec(settled).build(), wanted.toBuilder().clearStatus().build());
  }

  private Future<Void> checkNeighbours(Ref ref, JsonNode manifest) {
    String namespace = manifest.at("/metadata/namespace").asText();
    return !runLabels.shared()
            || namespace.isEmpty()
            || inventory.holds(Ref.of(Kinds.NAMESPACE, ObjectMetas.named("", namespace)))
        ? succeededFuture()
        : overlaps
            .check(manifest)
            .recover(harm -> failedFuture(new StepFailed(ref + ": " + harm.getMessage())));
  }

  /** An object that exists with the run's label is from an attempt whose answer was lost. */
  private <T extends Message> Future<T> create(
      ApiClient client, Kind<T> kind, T object, Target target) {
    return client
        .create(kind, object)
        .recover(
            refusal ->
                ApiException.code(refusal) != 409
                    ? failedFuture(refusal)
                    : client
                        .get(kind, target.meta().getNamespace(), target.meta().getName())
                        .map(
                            existing -> {
                              String run =
                                  ObjectMetas.of(existing).getLabelsOrDefault(HollowLabels.RUN, "");
                              if (run.equals(runLabels.runId())
                                  && !ObjectMetas.of(existing).hasDeletionTimestamp()) {
                                return existing;
                              }
                              inventory.disown(target);
                              throw new StepFailed(
                                  run.equals(runLabels.runId())
                                      ? "it is still being deleted; wait for that first"
                                      : run.isEmpty()
                                          ? "it exists already, and a run changes only what it has made"
                                          : "an earlier run left it; hollow cleanup removes that");
                            }));
  }
}
