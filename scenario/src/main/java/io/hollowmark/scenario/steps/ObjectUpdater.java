package io.hollowmark.scenario.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.runtime.loop.Future;
import java.util.Optional;
import java.util.function.Supplier;

/** Patches, scales, rolls and deletes what the run has made. */
record ObjectUpdater(
    StepClients clients, RunInformers informers, Inventory inventory, Namespaces namespaces) {
  /** Takes note of the server's answer to a write. */
  @CanIgnoreReturnValue
  Target wrote(Target target, Message stored) {
    informers.unseen().exists(target.kind(), ObjectMetas.of(stored));
    target.podChangesAtWrite(informers.pods().of(target.ref()).createdOrDeleted());
    return target.wrote(stored);
  }

  Pacer.Job patch(Target target, PatchType type, JsonNode body) {
    return job(
        target,
        () ->
            clients
                .write(target, server -> server.patch(target.kind(), target.meta(), type, body))
                .onSuccess(stored -> wrote(target, stored)));
  }

  Pacer.Job scale(Target target, int replicas) {
    ObjectNode body = Json.object();
    body.putObject("spec").put("replicas", replicas);
    return new Pacer.Job(
        1, Math.abs(replicas - target.replicas()), patch(target, PatchType.MERGE, body).work());
  }

  Pacer.Job roll(Target target) {
    return job(
        target,
        () ->
            clients
                .write(
                    target,
                    server ->
                        server.get(
                            target.kind(), target.meta().getNamespace(), target.meta().getName()))
                .map(workload -> NewImages.patch(ToJson.message(workload)))
                .compose(
                    body ->
                        clients.write(
                            target,
                            server ->
                                server.patch(target.kind(), target.meta(), PatchType.JSON, body)))
                .onSuccess(stored -> wrote(target, stored)));
  }

  Pacer.Job delete(Target target) {
    return job(
        target,
        () ->
            clients
                .write(
                    target,
                    server ->
                        identify(server, target)
                            .compose(
                                own ->
                                    own.isEmpty()
                                        ? Future.<Void>succeededFuture()
                                        : delete(server, target.kind(), own.get()))
                            .recover(ApiException.ignoring(404, 409)))
                .onSuccess(gone -> forget(target)));
  }

  private Future<Void> delete(ApiClient server, Kind<?> kind, ObjectMeta object) {
    return server
        .delete(kind, object, DeleteOptions.newBuilder().setPropagationPolicy("Background"))
        .onSuccess(agreed -> informers.unseen().deleted(kind, object));
  }

  /**
   * The object with its uid, if it is the run's. A target whose create was refused or unanswered
   * has only a name, which may be that of the user's own object.
   */
  private static Future<Optional<ObjectMeta>> identify(ApiClient server, Target target) {
    ObjectMeta meta = target.meta();
    return !meta.getUid().isEmpty()
        ? Future.succeededFuture(Optional.of(meta))
        : server
            .get(target.kind(), meta.getNamespace(), meta.getName())
            .map(
                found ->
                    Optional.of(ObjectMetas.of(found))
                        .filter(
                            stored ->
                                stored
                                    .getLabelsOrDefault(HollowLabels.RUN, "")
                                    .equals(meta.getLabelsMap().get(HollowLabels.RUN))));
  }

  private void forget(Target target) {
    inventory.deleted(target);
    if (target.kind().equals(Kinds.NAMESPACE)) {
      namespaces.forget(target.meta().getName());
      inventory.present().stream()
          .filter(inside -> inside.meta().getNamespace().equals(target.meta().getName()))
          .forEach(inventory::deleted);
    }
  }

  private Pacer.Job job(Target target, Supplier<Future<?>> write) {
    return new Pacer.Job(
        1,
        informers.pods().of(target.ref()).total(),
        () ->
            informers
                .follow(target.kind())
                .compose(watched -> write.get().mapEmpty())
                .recover(refusal -> Future.failedFuture(target.failure(refusal))));
  }
}
