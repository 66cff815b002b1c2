package io.hollowmark.scenario.steps;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Creates the namespaces that a run's objects go in. One that exists already is used, and is not
 * labelled or removed as the run's.
 */
final class Namespaces {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final int POLLS = 600;

  private final ApiClient client;
  private final Inventory inventory;
  private final UnseenChanges unseen;
  private final String runId;
  private final Map<String, Future<Void>> ready = new LinkedHashMap<>();

  Namespaces(ApiClient client, Inventory inventory, UnseenChanges unseen, String runId) {
    this.unseen = unseen;
    this.client = client;
    this.inventory = inventory;
    this.runId = runId;
  }

  /** Succeeds once it exists with its default service account, without which pods are refused. */
  Future<Void> ensure(ObjectMeta namespace) {
    return ready.computeIfAbsent(
        namespace.getName(),
        name ->
            create(namespace.toBuilder().putLabels(HollowLabels.RUN, runId).build(), 0)
                .compose(made -> account(name, 0)));
  }

  void forget(String name) {
    ready.remove(name);
  }

  private Future<Void> create(ObjectMeta meta, int polls) {
    return Retries.patiently(
            client.loop(),
            () ->
                client
                    .get(Kinds.NAMESPACE, "", meta.getName())
                    .recover(
                        absent -> {
                          if (ApiException.code(absent) != 404) {
                            return failedFuture(absent);
                          }
                          Target target = inventory.expect(Kinds.NAMESPACE, meta, "");
                          return client
                              .create(
                                  Kinds.NAMESPACE, Namespace.newBuilder().setMetadata(meta).build())
                              .onSuccess(made -> unseen.exists(Kinds.NAMESPACE, made.getMetadata()))
                              .onSuccess(target::wrote);
                        }))
        .onSuccess(
            found -> {
              // Someone else may have created it between our look and our attempt.
              if (!found.getMetadata().getLabelsOrDefault(HollowLabels.RUN, "").equals(runId)) {
                inventory.disown(new Target(Kinds.NAMESPACE, meta, ""));
              }
            })
        .compose(
            found ->
                !found.getMetadata().hasDeletionTimestamp()
                    ? succeededFuture()
                    : polls < POLLS
                        ? client.loop().sleep(POLL).compose(due -> create(meta, polls + 1))
                        : failedFuture(
                            new StepFailed(
                                "the namespace " + meta.getName() + " is still being deleted")));
  }

  /** Gives up in silence: the first pod will then say what is wrong. */
  private Future<Void> account(String namespace, int polls) {
    return client
        .get(Kinds.SERVICE_ACCOUNT, namespace, "default")
        .<Void>mapEmpty()
        .recover(
            absent ->
                polls < POLLS && ApiException.code(absent) != 403
                    ? client.loop().sleep(POLL).compose(due -> account(namespace, polls + 1))
                    : succeededFuture());
  }
}
