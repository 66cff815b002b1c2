package io.hollowmark.controllers.deployment;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import io.hollowmark.controllers.ownership.ControllerRefManager;
import io.hollowmark.controllers.ownership.TemplateHash;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.apps.v1.ReplicaSet;
import io.hollowmark.k8s.apps.v1.ReplicaSetSpec;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.IntOrPercent;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.SemanticEquality;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * A Deployment's ReplicaSets.
 *
 * @param current the one with the Deployment's template, if it exists yet
 * @param old the others, oldest first
 */
record OwnedReplicaSets(Deployment deployment, Optional<ReplicaSet> current, List<ReplicaSet> old) {
  static final String HASH_LABEL = "pod-template-hash";
  static final String REVISION = "deployment.kubernetes.io/revision";
  static final String DESIRED = "deployment.kubernetes.io/desired-replicas";
  static final String MAX = "deployment.kubernetes.io/max-replicas";
  private static final String HISTORY = "deployment.kubernetes.io/revision-history";
  private static final Set<String> NOT_COPIED =
      ImmutableSet.of(
          REVISION, DESIRED, MAX, HISTORY, "kubectl.kubernetes.io/last-applied-configuration");

  static OwnedReplicaSets of(Deployment deployment, Collection<ReplicaSet> sets) {
    List<ReplicaSet> old = new ArrayList<>(sets);
    old.sort(
        Comparator.<ReplicaSet>comparingLong(
                set -> set.getMetadata().getCreationTimestamp().getSeconds())
            .thenComparingLong(OwnedReplicaSets::revision));
    Optional<ReplicaSet> current =
        old.stream()
            .filter(
                set ->
                    SemanticEquality.deepEqual(
                        unhashed(set.getSpec().getTemplate()),
                        unhashed(deployment.getSpec().getTemplate())))
            .findFirst();
    current.ifPresent(old::remove);
    return new OwnedReplicaSets(deployment, current, old);
  }

  static long revision(ReplicaSet set) {
    return number(set, REVISION, 0);
  }

  static long number(ReplicaSet set, String annotation, long otherwise) {
    return Objects.requireNonNullElse(
        Longs.tryParse(set.getMetadata().getAnnotationsOrDefault(annotation, "")), otherwise);
  }

  /** Oldest first, and the current one last. */
  List<ReplicaSet> all() {
    return Stream.concat(old.stream(), current.stream()).toList();
  }

  int sum(ToIntFunction<ReplicaSet> count) {
    return all().stream().mapToInt(count).sum();
  }

  int wanted() {
    return deployment.getSpec().getReplicas();
  }

  boolean rolls() {
    return !deployment.getSpec().getStrategy().getType().equals("Recreate");
  }

  int maxSurge() {
    return rolls()
        ? IntOrPercent.resolve(
            deployment.getSpec().getStrategy().getRollingUpdate().getMaxSurge(),
            wanted(),
            RoundingMode.UP)
        : 0;
  }

  int maxUnavailable() {
    if (!rolls()) {
      return 0;
    }
    int allowed =
        IntOrPercent.resolve(
            deployment.getSpec().getStrategy().getRollingUpdate().getMaxUnavailable(),
            wanted(),
            RoundingMode.DOWN);
    return Math.min(wanted(), allowed == 0 && maxSurge() == 0 ? 1 : allowed);
  }

  /** The ReplicaSet to create for the Deployment's template, with no replicas yet. */
  ReplicaSet fresh() {
    ObjectMeta owner = deployment.getMetadata();
    String hash =
        TemplateHash.of(
            deployment.getSpec().getTemplate(), deployment.getStatus().getCollisionCount());
    ReplicaSet.Builder set = ReplicaSet.newBuilder();
    ReplicaSetSpec.Builder spec =
        set.getSpecBuilder()
            .setReplicas(0)
            .setTemplate(deployment.getSpec().getTemplate())
            .setSelector(
                deployment.getSpec().getSelector().toBuilder().putMatchLabels(HASH_LABEL, hash));
    spec.getTemplateBuilder().getMetadataBuilder().putLabels(HASH_LABEL, hash);
    set.getMetadataBuilder()
        .setNamespace(owner.getNamespace())
        .setName(Ascii.truncate(owner.getName(), 252 - hash.length(), "") + "-" + hash)
        .putAllLabels(spec.getTemplate().getMetadata().getLabelsMap())
        .addOwnerReferences(ControllerRefManager.controlledBy(Kinds.DEPLOYMENT, owner));
    return asNewest(set.build());
  }

  /**
   * The set with the highest revision, and the Deployment's annotations and {@code
   * minReadySeconds}.
   */
  ReplicaSet asNewest(ReplicaSet set) {
    ReplicaSet.Builder out = set.toBuilder();
    out.getSpecBuilder().setMinReadySeconds(deployment.getSpec().getMinReadySeconds());
    ObjectMeta.Builder metadata =
        out.getMetadataBuilder()
            .putAllAnnotations(
                Maps.filterKeys(
                    deployment.getMetadata().getAnnotationsMap(),
                    key -> !NOT_COPIED.contains(key)));
    long next = old.stream().mapToLong(OwnedReplicaSets::revision).max().orElse(0) + 1;
    if (revision(set) < next) {
      if (revision(set) > 0) {
        metadata.putAnnotations(
            HISTORY,
            (metadata.containsAnnotations(HISTORY)
                    ? metadata.getAnnotationsOrThrow(HISTORY) + ","
                    : "")
                + revision(set));
      }
      metadata.putAnnotations(REVISION, Long.toString(next));
    }
    return out.build();
  }

  /** The set at another size, marked with the size of the Deployment that decided it. */
  ReplicaSet scaled(ReplicaSet set, int replicas) {
    ReplicaSet.Builder out = set.toBuilder();
    out.getSpecBuilder().setReplicas(replicas);
    out.getMetadataBuilder()
        .putAnnotations(DESIRED, Integer.toString(wanted()))
        .putAnnotations(MAX, Integer.toString(wanted() + maxSurge()));
    return out.build();
  }

  /** The empty old sets past the history limit. */
  List<ReplicaSet> expired() {
    List<ReplicaSet> kept =
        old.stream()
            .filter(set -> !set.getMetadata().hasDeletionTimestamp())
            .sorted(Comparator.comparingLong(OwnedReplicaSets::revision))
            .toList();
    return kept.stream()
        .limit(Math.max(0, kept.size() - (long) deployment.getSpec().getRevisionHistoryLimit()))
        .filter(
            set ->
                set.getSpec().getReplicas() + set.getStatus().getReplicas() == 0
                    && set.getStatus().getObservedGeneration() >= set.getMetadata().getGeneration())
        .toList();
  }

  private static PodTemplateSpec unhashed(PodTemplateSpec template) {
    return template.toBuilder()
        .setMetadata(template.getMetadata().toBuilder().removeLabels(HASH_LABEL))
        .build();
  }
}
