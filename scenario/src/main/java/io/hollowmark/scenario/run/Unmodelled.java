package io.hollowmark.scenario.run;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.autoscaling.v2.CrossVersionObjectReference;
import io.hollowmark.k8s.autoscaling.v2.HorizontalPodAutoscaler;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Future;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds the objects of a run that could change its outcome on a real cluster, and on which nothing
 * in the embedded control plane acts. It watches, since a step may delete them before the run ends.
 * Confined to its client's loop.
 */
final class Unmodelled {
  private static final List<Kind<?>> SCALABLE =
      List.of(
          Kinds.DEPLOYMENT, Kinds.STATEFUL_SET, Kinds.REPLICA_SET, Kinds.REPLICATION_CONTROLLER);

  private final ApiClient client;
  private final InformerFactory informers;
  private final Set<String> found = new LinkedHashSet<>();

  Unmodelled(ApiClient client, long seed) {
    this.client = client;
    informers = new InformerFactory(client, RandomStreams.of(seed));
    String allocation = "dynamic resource allocation";
    watch(Kinds.RESOURCE_CLAIM, allocation, claim -> true);
    watch(Kinds.RESOURCE_CLAIM_TEMPLATE, allocation, template -> true);
    watch(
        Kinds.CSI_DRIVER,
        "storage capacity tracking",
        driver -> driver.getSpec().getStorageCapacity());
    watch(
        Kinds.PERSISTENT_VOLUME_CLAIM,
        "filling a volume from a data source",
        claim -> claim.getSpec().hasDataSource() || claim.getSpec().hasDataSourceRef());
    watch(Kinds.VOLUME_ATTACHMENT, "attachment by VolumeAttachment", attachment -> true);
    watch(
        Kinds.FLOW_SCHEMA,
        "priority and fairness for the cluster's own components",
        schema ->
            schema.getSpec().getRulesList().stream()
                .flatMap(rule -> rule.getSubjectsList().stream())
                .anyMatch(
                    subject ->
                        subject.getServiceAccount().getNamespace().equals("kube-system")
                            || Stream.of(subject.getUser().getName(), subject.getGroup().getName())
                                .anyMatch(name -> name.equals("*") || name.startsWith("system:"))));
    informers
        .of(Kinds.HORIZONTAL_POD_AUTOSCALER)
        .listen(
            (before, after) -> {
              if (before != null && (after == null || !before.getSpec().equals(after.getSpec()))) {
                add(before);
              }
            });
  }

  Future<Void> start() {
    return informers.start();
  }

  void stop() {
    informers.stop();
  }

  /** One sentence for each object. An autoscaler whose target does not exist changes nothing. */
  Future<List<String>> reasons() {
    return Future.join(
            informers.of(Kinds.HORIZONTAL_POD_AUTOSCALER).all().stream()
                .<Future<?>>map(this::addIfTargetExists)
                .toList())
        .transform(all -> Future.succeededFuture(List.copyOf(found)));
  }

  private Future<?> addIfTargetExists(HorizontalPodAutoscaler autoscaler) {
    CrossVersionObjectReference target = autoscaler.getSpec().getScaleTargetRef();
    Future<?> read =
        SCALABLE.stream()
            .filter(kind -> kind.name().equals(target.getKind()))
            .findFirst()
            .<Future<?>>map(
                kind -> client.get(kind, autoscaler.getMetadata().getNamespace(), target.getName()))
            .orElseGet(Future::succeededFuture);
    return read.transform(
        result -> {
          if (result.succeeded() || ApiException.code(result.cause()) != 404) {
            add(autoscaler);
          }
          return Future.succeededFuture();
        });
  }

  private void add(HorizontalPodAutoscaler autoscaler) {
    CrossVersionObjectReference target = autoscaler.getSpec().getScaleTargetRef();
    add(
        Kinds.HORIZONTAL_POD_AUTOSCALER,
        autoscaler,
        "the autoscaling of " + target.getKind() + " " + target.getName());
  }

  private <T extends Message> void watch(Kind<T> kind, String feature, Predicate<T> needsIt) {
    informers
        .of(kind)
        .listen(
            (before, after) -> {
              if (after != null && needsIt.test(after)) {
                add(kind, after, feature);
              }
            });
  }

  private void add(Kind<?> kind, Message object, String feature) {
    ObjectMeta metadata = ObjectMetas.of(object);
    found.add(
        "The run cannot tell what a real cluster would do: "
            + kind.name()
            + " "
            + (kind.namespaced() ? metadata.getNamespace() + "/" : "")
            + metadata.getName()
            + " needs "
            + feature
            + ", which the embedded control plane does not model. Leave it out, or use --control-plane upstream.");
  }
}
