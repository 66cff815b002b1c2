package io.hollowmark.apiserver.admission;

import static io.vertx.core.Future.succeededFuture;
import static java.util.Comparator.comparingLong;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.resource.Refusals;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.store.Entry;
import io.hollowmark.apiserver.store.Shelves;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.k8s.scheduling.v1.PriorityClass;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.random.RandomGenerator;

/** Admits new objects, as upstream's default plugins do. */
public final class Admission {
  private static final Duration ACCOUNT_POLL = Duration.ofMillis(50);
  private static final int ACCOUNT_POLLS = 20;
  private final Shelves shelves;
  private final Loop loop;
  private final PodAdmission pods;

  public Admission(Shelves shelves, Loop loop, RandomGenerator random) {
    this.shelves = shelves;
    this.loop = loop;
    pods = new PodAdmission(shelves, random);
  }

  /** Returns the object with what it takes from others, or fails with the refusal. */
  public <T extends Message> Future<T> admit(Resource<T> resource, T object) {
    Kind<T> kind = resource.kind();
    if (kind.namespaced()) {
      checkNamespace(kind, Metas.of(object));
    }
    if (object instanceof Pod pod) {
      return defaultAccount(pod, ACCOUNT_POLLS).map(waited -> kind.cast(pods.admit(pod)));
    }
    if (object instanceof PersistentVolumeClaim claim) {
      return succeededFuture(kind.cast(withDefaultClass(claim)));
    }
    if (object instanceof PriorityClass priority && priority.getGlobalDefault()) {
      pods.defaultPriority()
          .ifPresent(
              other -> {
                throw Refusals.forbidden(
                    kind,
                    priority.getMetadata().getName(),
                    "PriorityClass "
                        + other.getMetadata().getName()
                        + " is already marked as default. Only one default can exist");
              });
    }
    return succeededFuture(object);
  }

  /** Gives a replacement what admission gave the first version, if it lacks that. */
  public static <T extends Message> T readmit(Kind<T> kind, T before, T after) {
    return before instanceof Pod old && after instanceof Pod pod
        ? kind.cast(PodAdmission.readmit(old, pod))
        : after;
  }

  /** The name by which a refusal knows an object that may not have one yet. */
  static String name(ObjectMeta metadata) {
    return metadata.getName().isEmpty() ? metadata.getGenerateName() : metadata.getName();
  }

  private void checkNamespace(Kind<?> kind, ObjectMeta metadata) {
    String name = metadata.getNamespace();
    Entry namespace = shelves.of(BuiltIn.NAMESPACES.shelf()).get(name);
    if (namespace == null) {
      throw Refusals.notFound(Kinds.NAMESPACE, name);
    }
    if ("Terminating".equals(namespace.traits().fields().get("status.phase"))) {
      throw Refusals.forbidden(
          kind,
          name(metadata),
          "unable to create new content in namespace " + name + " because it is being terminated",
          StatusCause.newBuilder()
              .setReason("NamespaceTerminating")
              .setMessage("namespace " + name + " is being terminated")
              .setField("metadata.namespace")
              .build());
    }
  }

  /**
   * A namespace's default account comes a moment after the namespace, and its first pod waits for
   * that.
   */
  private Future<Void> defaultAccount(Pod pod, int polls) {
    boolean missing =
        PodAdmission.accountName(pod).equals("default")
            && shelves
                    .of(Kinds.SERVICE_ACCOUNT.resource())
                    .get(Metas.key(pod.getMetadata().getNamespace(), "default"))
                == null;
    return missing && polls > 0
        ? loop.sleep(ACCOUNT_POLL).compose(due -> defaultAccount(pod, polls - 1))
        : succeededFuture();
  }

  private PersistentVolumeClaim withDefaultClass(PersistentVolumeClaim claim) {
    if (claim.getSpec().hasStorageClassName()) {
      return claim;
    }
    return shelves
        .all(Kinds.STORAGE_CLASS, "")
        .map(StorageClass::getMetadata)
        .filter(
            each ->
                each.getAnnotationsOrDefault("storageclass.kubernetes.io/is-default-class", "")
                    .equals("true"))
        .max(comparingLong(each -> each.getCreationTimestamp().getSeconds()))
        .map(
            newest ->
                claim.toBuilder()
                    .setSpec(claim.getSpec().toBuilder().setStorageClassName(newest.getName()))
                    .build())
        .orElse(claim);
  }
}
