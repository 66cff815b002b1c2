package io.hollowmark.scenario.steps;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.scenario.file.ApplyOrder;
import io.hollowmark.scenario.file.Secrets;

/** An object that the run has made or found, with what its last write returned. */
final class Target {
  private static final Interner<PodSpec> SHARED = Interners.newWeakInterner();

  private final Kind<?> kind;
  private final String step;
  private ObjectMeta meta;
  private PodSpec appliedSpec = PodSpec.getDefaultInstance();
  private int replicas;
  private long podChangesAtWrite;
  private boolean everywhere;
  private boolean hook;
  private boolean endless;

  Target(Kind<?> kind, ObjectMeta meta, String step) {
    this.kind = kind;
    this.meta = essentials(meta);
    this.step = step;
  }

  Kind<?> kind() {
    return kind;
  }

  /** Its name, labels, uid and generation. */
  ObjectMeta meta() {
    return meta;
  }

  Ref ref() {
    return Ref.of(kind, meta);
  }

  /** Why a write of it failed. A server may quote the whole object that it could not read. */
  StepFailed failure(Throwable cause) {
    String why = String.valueOf(cause.getMessage());
    return new StepFailed(
        ref()
            + ": "
            + (kind.equals(Kinds.SECRET) && cause instanceof ApiException
                ? why.replaceAll("(?s)(\\{|map\\[).*[}\\]]", Secrets.HIDDEN)
                : why));
  }

  /** The step that applied it. */
  String step() {
    return step;
  }

  int replicas() {
    return replicas;
  }

  /** How many of its pods the watch had shown come or go when it was last written. */
  long podChangesAtWrite() {
    return podChangesAtWrite;
  }

  void podChangesAtWrite(long count) {
    podChangesAtWrite = count;
  }

  /** For a Pod, the spec in the manifest that was last applied. */
  PodSpec appliedSpec() {
    return appliedSpec;
  }

  void applied(PodSpec spec) {
    appliedSpec = SHARED.intern(spec);
  }

  /** Whether each partition holds a copy. It then has no one uid. */
  boolean everywhere() {
    return everywhere;
  }

  /** Whether it is one of helm's hooks, whose pod is done only once it has succeeded. */
  boolean hook() {
    return hook;
  }

  /** Whether it counts as ready once its pods run, although it is a Job. */
  boolean endless() {
    return endless;
  }

  @CanIgnoreReturnValue
  Target endless(boolean value) {
    endless = value;
    return this;
  }

  void spread() {
    everywhere = true;
  }

  @CanIgnoreReturnValue
  Target wrote(Message object) {
    meta =
        essentials(
            everywhere
                ? ObjectMetas.of(object).toBuilder().clearUid().build()
                : ObjectMetas.of(object));
    hook = ObjectMetas.of(object).containsAnnotations(ApplyOrder.HOOK);
    replicas = RolloutStatus.of(object).map(RolloutStatus::wanted).orElse(0);
    return this;
  }

  private static ObjectMeta essentials(ObjectMeta full) {
    return ObjectMeta.newBuilder()
        .setNamespace(full.getNamespace())
        .setName(full.getName())
        .setUid(full.getUid())
        .setGeneration(full.getGeneration())
        .putAllLabels(full.getLabelsMap())
        .build();
  }
}
