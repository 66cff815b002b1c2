package io.hollowmark.scale.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** Patches, scales, rolls and deletes what the run has made. */
record Changer(Doors doors, Sight sight, Inventory inventory, Namespaces namespaces) {
  Pacer.Job patch(Target target, PatchType type, JsonNode body) {
    return job(
        target,
        () ->
            doors
                .write(target, server -> server.patch(target.kind(), target.meta(), type, body))
                .onSuccess(target::wrote));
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
            doors
                .write(
                    target,
                    server ->
                        server.get(
                            target.kind(), target.meta().getNamespace(), target.meta().getName()))
                .map(workload -> NewImages.patch(ToJson.message(workload)))
                .compose(
                    body ->
                        doors.write(
                            target,
                            server ->
                                server.patch(target.kind(), target.meta(), PatchType.JSON, body)))
                .onSuccess(target::wrote));
  }

  Pacer.Job delete(Target target) {
    return job(
        target,
        () ->
            doors
                .write(
                    target,
                    server ->
                        server
                            .delete(
                                target.kind(),
                                target.meta(),
                                DeleteOptions.newBuilder().setPropagationPolicy("Background"))
                            .recover(ApiException.ignoring(404, 409)))
                .onSuccess(gone -> forget(target)));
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
        sight.pods().of(target.ref()).total(),
        () ->
            sight
                .follow(target.kind())
                .compose(watched -> write.get().mapEmpty())
                .recover(
                    refusal ->
                        Future.failedFuture(
                            new StepFailed(target.ref() + ": " + refusal.getMessage()))));
  }
}
