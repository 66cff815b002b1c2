package io.hollowmark.scale.steps;

import static io.vertx.core.Future.failedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.client.Retries;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** Patches, scales and deletes what the run has made. */
record Changer(ApiClient client, Sight sight, Inventory inventory, Namespaces namespaces) {
  Pacer.Job patch(Target target, PatchType type, JsonNode body) {
    return job(
        target,
        pods(target),
        () -> client.patch(target.kind(), target.meta(), type, body).onSuccess(target::wrote));
  }

  Pacer.Job scale(Target target, int replicas) {
    ObjectNode body = Json.object();
    body.putObject("spec").put("replicas", replicas);
    return new Pacer.Job(
        1, Math.abs(replicas - target.replicas()), patch(target, PatchType.MERGE, body).work());
  }

  Pacer.Job delete(Target target) {
    return job(
        target,
        pods(target),
        () ->
            client
                .delete(
                    target.kind(),
                    target.meta(),
                    DeleteOptions.newBuilder().setPropagationPolicy("Background"))
                .recover(ApiException.ignoring(404, 409))
                .onSuccess(
                    gone -> {
                      inventory.deleted(target);
                      if (target.kind().equals(Kinds.NAMESPACE)) {
                        namespaces.forget(target.meta().getName());
                        inventory.present().stream()
                            .filter(
                                inside ->
                                    inside.meta().getNamespace().equals(target.meta().getName()))
                            .forEach(inventory::deleted);
                      }
                    }));
  }

  private int pods(Target target) {
    return sight.pods().of(target.ref()).total();
  }

  private Pacer.Job job(Target target, int pods, Supplier<Future<?>> write) {
    return new Pacer.Job(
        1,
        pods,
        () ->
            sight
                .follow(target.kind())
                .compose(watched -> Retries.patiently(client.loop(), () -> write.get().mapEmpty()))
                .recover(
                    refusal ->
                        failedFuture(new StepFailed(target.ref() + ": " + refusal.getMessage()))));
  }
}
