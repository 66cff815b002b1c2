package io.hollowmark.controllers.ownership;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.queue.ControllerClient;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The objects of one kind that owners of another control. It queues an owner when one of them
 * changes, adopts orphans that match the owner's selector, and releases those that no longer do.
 */
public final class ControllerRefManager<O extends Message, D extends Message> {
  @SuppressWarnings("UnnecessaryLambda") // An informer knows an index by this one instance.
  private static final Function<Message, String> CONTROLLER_UID =
      object ->
          ObjectMetas.controller(ObjectMetas.of(object)).map(OwnerReference::getUid).orElse("");

  private final Kind<O> ownerKind;
  private final Kind<D> kind;
  private final Function<O, Selector> selector;
  private final ControllerClient client;
  private final Informer<O> owners;
  private final Informer<D> informer;
  private final Informer.Index<O> ownersByNamespace;
  private final Informer.Index<D> byOwner;
  private final Informer.Index<D> orphans;

  /** The owners, by uid, whose claim may have changed. */
  private final Set<String> needsClaim = new LinkedHashSet<>();

  private BiPredicate<O, D> adoptable = (owner, orphan) -> true;

  public ControllerRefManager(
      Kind<O> ownerKind,
      Kind<D> kind,
      Function<O, Selector> selector,
      InformerFactory informers,
      ControllerClient client) {
    this.ownerKind = ownerKind;
    this.kind = kind;
    this.selector = selector;
    this.client = client;
    owners = informers.of(ownerKind);
    informer = informers.of(kind);
    ownersByNamespace = owners.index(owner -> ObjectMetas.of(owner).getNamespace());
    byOwner = informer.index(ControllerRefManager.controllerUid());
    orphans =
        informer.index(
            dependent ->
                ObjectMetas.controller(ObjectMetas.of(dependent)).isEmpty()
                    ? ObjectMetas.of(dependent).getNamespace()
                    : "");
    owners.listen(
        (before, after) -> {
          if (after == null) {
            needsClaim.remove(ObjectMetas.of(requireNonNull(before)).getUid());
          } else if (before == null
              || ObjectMetas.of(before).getGeneration() != ObjectMetas.of(after).getGeneration()) {
            needsClaim.add(ObjectMetas.of(after).getUid());
          }
        });
  }

  /** The reference that makes an owner the controller of what it creates. */
  public static OwnerReference controlledBy(Kind<?> kind, ObjectMeta owner) {
    return ObjectMetas.ownerReference(kind, owner)
        .setController(true)
        .setBlockOwnerDeletion(true)
        .build();
  }

  /** The property of the one index by controller, which all owners of a kind share. */
  @SuppressWarnings("unchecked") // It reads only what every message has.
  public static <T extends Message> Function<T, String> controllerUid() {
    return (Function<T, String>) CONTROLLER_UID;
  }

  @CanIgnoreReturnValue
  public ControllerRefManager<O, D> adoptingOnly(BiPredicate<O, D> test) {
    adoptable = test;
    return this;
  }

  /** Passes on the key of an owner whenever one of its dependents changes. */
  public void onChange(Consumer<String> enqueue) {
    informer.listen(
        (before, after) -> {
          if (before != null) {
            ownerOf(before).ifPresent(owner -> enqueue.accept(ObjectMetas.key(owner)));
          }
          if (after == null) {
            return;
          }
          ObjectMeta metadata = ObjectMetas.of(after);
          boolean claimMayDiffer =
              before == null
                  || !ObjectMetas.of(before).getLabelsMap().equals(metadata.getLabelsMap())
                  || !ObjectMetas.of(before)
                      .getOwnerReferencesList()
                      .equals(metadata.getOwnerReferencesList());
          if (!claimMayDiffer) {
            return;
          }
          boolean orphan = ObjectMetas.controller(metadata).isEmpty();
          for (O owner :
              orphan
                  ? ownersByNamespace.get(metadata.getNamespace())
                  : ownerOf(after).stream().toList()) {
            boolean wrong = orphan == selector.apply(owner).matches(metadata.getLabelsMap());
            if (wrong) {
              needsClaim.add(ObjectMetas.of(owner).getUid());
            }
            if (wrong || !orphan) {
              enqueue.accept(ObjectMetas.key(owner));
            }
          }
        });
  }

  /** A live view of what the owner controls now. */
  public Collection<D> of(O owner) {
    return byOwner.get(ObjectMetas.of(owner).getUid());
  }

  public Optional<O> ownerOf(D dependent) {
    return controller(dependent)
        .flatMap(
            reference ->
                Optional.ofNullable(
                        owners.get(
                            ObjectMetas.key(
                                ObjectMetas.of(dependent).getNamespace(), reference.getName())))
                    .filter(owner -> ObjectMetas.of(owner).getUid().equals(reference.getUid())));
  }

  /** Adopts and releases. It costs nothing unless a label, an owner or the selector has changed. */
  public Future<Void> claim(O owner) {
    ObjectMeta metadata = ObjectMetas.of(owner);
    if (!needsClaim.remove(metadata.getUid()) || metadata.hasDeletionTimestamp()) {
      return Future.succeededFuture();
    }
    Selector wanted = selector.apply(owner);
    List<ObjectMeta> toRelease =
        of(owner).stream()
            .map(ObjectMetas::of)
            .filter(each -> !wanted.matches(each.getLabelsMap()))
            .toList();
    List<ObjectMeta> found =
        orphans.get(metadata.getNamespace()).stream()
            .filter(orphan -> adoptable.test(owner, orphan))
            .map(ObjectMetas::of)
            .filter(each -> !each.hasDeletionTimestamp() && wanted.matches(each.getLabelsMap()))
            .toList();
    return ControllerClient.each(
            toRelease,
            stray ->
                client.patchOwnersAndFinalizers(
                    kind, ObjectMetas.withoutOwners(stray, ImmutableSet.of(metadata.getUid()))))
        .compose(released -> found.isEmpty() ? Future.succeededFuture() : adopt(metadata, found))
        .onFailure(failure -> needsClaim.add(metadata.getUid()));
  }

  /**
   * Asks the server first: an owner that is being deleted must not take back what it has just let
   * go.
   */
  private Future<Void> adopt(ObjectMeta owner, List<ObjectMeta> found) {
    return client
        .api()
        .get(ownerKind, owner.getNamespace(), owner.getName())
        .map(ObjectMetas::of)
        .compose(
            fresh ->
                fresh.hasDeletionTimestamp() || !fresh.getUid().equals(owner.getUid())
                    ? Future.failedFuture(
                        new ApiException(409, "Conflict", "the owner has just been deleted"))
                    : ControllerClient.each(
                        found,
                        orphan ->
                            client.patchOwnersAndFinalizers(
                                kind,
                                ObjectMetas.withoutOwners(orphan, ImmutableSet.of(owner.getUid()))
                                    .toBuilder()
                                    .addOwnerReferences(controlledBy(ownerKind, owner))
                                    .build())));
  }

  private Optional<OwnerReference> controller(D dependent) {
    return ObjectMetas.controller(ObjectMetas.of(dependent))
        .filter(reference -> reference.getKind().equals(ownerKind.name()));
  }
}
