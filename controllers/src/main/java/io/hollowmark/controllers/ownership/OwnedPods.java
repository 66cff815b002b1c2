package io.hollowmark.controllers.ownership;

import static java.util.Objects.requireNonNull;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps one aggregate for the pods of each owner of a kind. */
public final class OwnedPods<A extends PodAggregate> {
  private static final class Entry<A> {
    final A aggregate;
    int pods;

    Entry(A aggregate) {
      this.aggregate = aggregate;
    }
  }

  private final Kind<?> ownerKind;
  private final Function<String, A> empty;
  private final Map<String, Entry<A>> byOwner = new LinkedHashMap<>();

  /**
   * @param empty makes the aggregate for an owner's name
   */
  public OwnedPods(Kind<?> ownerKind, Informer<Pod> pods, Function<String, A> empty) {
    this.ownerKind = ownerKind;
    this.empty = empty;
    pods.listen(this::changed);
  }

  public A of(ObjectMeta owner) {
    Entry<A> entry = byOwner.get(owner.getUid());
    return entry == null ? empty.apply(owner.getName()) : entry.aggregate;
  }

  private void changed(@Nullable Pod before, @Nullable Pod after) {
    OwnerReference from = owner(before);
    OwnerReference to = owner(after);
    if (before != null && from != null) {
      Entry<A> entry = requireNonNull(byOwner.get(from.getUid()));
      entry.aggregate.remove(before);
      if (--entry.pods == 0 && !from.equals(to)) {
        byOwner.remove(from.getUid());
      }
    }
    if (after != null && to != null) {
      Entry<A> entry =
          byOwner.computeIfAbsent(to.getUid(), uid -> new Entry<>(empty.apply(to.getName())));
      entry.aggregate.add(after);
      entry.pods++;
    }
  }

  private @Nullable OwnerReference owner(@Nullable Pod pod) {
    return pod == null
        ? null
        : ObjectMetas.controller(pod.getMetadata())
            .filter(owner -> owner.getKind().equals(ownerKind.name()))
            .orElse(null);
  }
}
