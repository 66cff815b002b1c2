package io.hollowmark.kube.object;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Reads and changes the metadata of an object of any kind. */
public final class ObjectMetas {
  private static final String NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789";

  private ObjectMetas() {}

  public static ObjectMeta of(Message object) {
    return object instanceof Pod pod
        ? pod.getMetadata()
        : (ObjectMeta) object.getField(field(object));
  }

  @SuppressWarnings("unchecked") // A message's builder builds its own class.
  public static <T extends Message> T with(T object, ObjectMeta metadata) {
    return (T)
        (object instanceof Pod pod
            ? pod.toBuilder().setMetadata(metadata).build()
            : object.toBuilder().setField(field(object), metadata).build());
  }

  public static <T extends Message> T edit(T object, Consumer<ObjectMeta.Builder> change) {
    ObjectMeta.Builder metadata = of(object).toBuilder();
    change.accept(metadata);
    return with(object, metadata.build());
  }

  public static ObjectMeta named(String namespace, String name) {
    return ObjectMeta.newBuilder().setNamespace(namespace).setName(name).build();
  }

  /** {@code NAMESPACE/NAME}, or the bare name of an object outside namespaces. */
  public static String key(Message object) {
    ObjectMeta metadata = of(object);
    return key(metadata.getNamespace(), metadata.getName());
  }

  public static String key(String namespace, String name) {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }

  /** The resource version as a number, to tell the newer of two copies of one object. */
  public static long version(ObjectMeta metadata) {
    return requireNonNullElse(Longs.tryParse(metadata.getResourceVersion()), 0L);
  }

  /** The owner that manages the object, if it has one. */
  public static Optional<OwnerReference> controller(ObjectMeta metadata) {
    for (OwnerReference owner : metadata.getOwnerReferencesList()) {
      if (owner.getController()) {
        return Optional.of(owner);
      }
    }
    return Optional.empty();
  }

  public static ObjectMeta withoutOwners(ObjectMeta metadata, Set<String> uids) {
    return metadata.toBuilder()
        .clearOwnerReferences()
        .addAllOwnerReferences(
            metadata.getOwnerReferencesList().stream()
                .filter(owner -> !uids.contains(owner.getUid()))
                .toList())
        .build();
  }

  public static ObjectMeta withoutFinalizer(ObjectMeta metadata, String finalizer) {
    return metadata.toBuilder()
        .clearFinalizers()
        .addAllFinalizers(
            metadata.getFinalizersList().stream().filter(each -> !each.equals(finalizer)).toList())
        .build();
  }

  public static OwnerReference.Builder ownerReference(Kind<?> kind, ObjectMeta owner) {
    return OwnerReference.newBuilder()
        .setApiVersion(kind.apiVersion())
        .setKind(kind.name())
        .setName(owner.getName())
        .setUid(owner.getUid());
  }

  /**
   * Random characters for a generated name. Like upstream's they hold no vowel, so spell no word.
   */
  public static String randomSuffix(int length, RandomGenerator random) {
    char[] suffix = new char[length];
    for (int i = 0; i < length; i++) {
      suffix[i] = NAME_LETTERS.charAt(random.nextInt(NAME_LETTERS.length()));
    }
    return new String(suffix);
  }

  private static FieldDescriptor field(Message object) {
    return object.getDescriptorForType().findFieldByNumber(1);
  }
}
