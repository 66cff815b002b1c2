package io.hollowmark.node.traffic;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Table;
import com.google.common.collect.Tables;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One watch that serves many nodes. It keeps each object, mostly as bytes, for a node that starts
 * later and as the base of patches. Confined to its loop.
 */
final class SharedWatch<T extends Message> implements Reflector.Sink<T> {
  private record Stored<T>(long version, @Nullable T object, ByteString bytes) {}

  private final Kind<T> kind;
  private final Loop loop;
  private final Function<T, String> nodeOf;
  private final Predicate<String> ours;

  /** By node, then by uid. */
  private final Table<String, String, Stored<T>> objects =
      Tables.newCustomTable(new LinkedHashMap<>(), LinkedHashMap::new);

  private final Map<String, Reflector.Sink<T>> sinks = new LinkedHashMap<>();
  private boolean listed;
  private @Nullable Throwable refusal;

  /**
   * @param ours tells the nodes that this process may come to run
   */
  SharedWatch(Kind<T> kind, Loop loop, Function<T, String> nodeOf, Predicate<String> ours) {
    this.kind = kind;
    this.loop = loop;
    this.nodeOf = nodeOf;
    this.ours = ours;
  }

  Cancellable subscribe(String node, Reflector.Sink<T> sink) {
    Cancellable joining =
        loop.after(
            Duration.ZERO,
            () -> {
              sinks.put(node, sink);
              if (listed) {
                replay(node, sink);
              } else if (refusal != null) {
                sink.listFailed(refusal);
              }
            });
    return () -> {
      joining.cancel();
      sinks.remove(node, sink);
    };
  }

  Optional<T> get(String node, String uid) {
    return Optional.ofNullable(objects.get(node, uid)).map(this::read);
  }

  /** Takes the answer to a write, ahead of the watch. */
  void refresh(T object) {
    if (objects.contains(nodeOf.apply(object), ObjectMetas.of(object).getUid())) {
      store(object);
    }
  }

  /** Keeps it at once, as bytes, and leaves only its uid in the list. */
  @Override
  public T listed(T object) {
    store(object);
    return ObjectMetas.with(
        kind.prototype(), ObjectMeta.newBuilder().setUid(ObjectMetas.of(object).getUid()).build());
  }

  @Override
  public void replace(List<T> current) {
    Set<String> uids =
        current.stream().map(object -> ObjectMetas.of(object).getUid()).collect(toImmutableSet());
    objects.cellSet().removeIf(cell -> !uids.contains(cell.getColumnKey()));

    listed = true;
    ImmutableMap.copyOf(sinks).forEach(this::replay);
  }

  @Override
  public void put(T object) {
    store(object);
    tell(object, sink -> sink.put(object));
  }

  @Override
  public void remove(T object) {
    objects.remove(nodeOf.apply(object), ObjectMetas.of(object).getUid());
    tell(object, sink -> sink.remove(object));
  }

  @Override
  public void listFailed(Throwable cause) {
    refusal = cause;
    List.copyOf(sinks.values()).forEach(sink -> sink.listFailed(cause));
  }

  private void store(T object) {
    String node = nodeOf.apply(object);
    ObjectMeta metadata = ObjectMetas.of(object);
    Stored<T> old = objects.get(node, metadata.getUid());
    if (old == null ? ours.test(node) : old.version() < ObjectMetas.version(metadata)) {
      objects.put(
          node,
          metadata.getUid(),
          stored(ObjectMetas.version(metadata), InformerFactory.withoutManagedFields(object)));
    }
  }

  /** A pod that is starting or stopping is about to be read. */
  private Stored<T> stored(long version, T object) {
    return object instanceof Pod pod
            && (Pods.terminating(pod) || pod.getStatus().getPhase().equals("Pending"))
        ? new Stored<>(version, object, ByteString.EMPTY)
        : new Stored<>(version, null, object.toByteString());
  }

  private T read(Stored<T> stored) {
    return stored.object() != null ? stored.object() : kind.parse(stored.bytes());
  }

  private void tell(T object, Consumer<Reflector.Sink<T>> news) {
    Optional.ofNullable(sinks.get(nodeOf.apply(object))).ifPresent(news);
  }

  private void replay(String node, Reflector.Sink<T> sink) {
    sink.replace(objects.row(node).values().stream().map(this::read).toList());
  }
}
