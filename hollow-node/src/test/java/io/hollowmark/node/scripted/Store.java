package io.hollowmark.node.scripted;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.Loop;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/** The objects of a scripted server, and their recent changes. */
final class Store {
  private static final int HISTORY = 2000;

  record Change(long version, Kind<?> kind, String type, Message object) {}

  private final Loop loop;
  private final Consumer<Change> listener;
  private final Map<Kind<?>, SortedMap<String, Message>> objects = new HashMap<>();
  private final Deque<Change> history = new ArrayDeque<>();
  private long version = 1;
  private long forgotten;

  Store(Loop loop, Consumer<Change> listener) {
    this.loop = loop;
    this.listener = listener;
  }

  long version() {
    return version;
  }

  Collection<Message> all(Kind<?> kind) {
    return of(kind).values();
  }

  boolean has(Kind<?> kind, String namespace, String name) {
    return of(kind).containsKey(ObjectMetas.key(namespace, name));
  }

  Message get(Kind<?> kind, String namespace, String name) {
    Message found = of(kind).get(ObjectMetas.key(namespace, name));
    if (found == null) {
      throw new ApiException(404, "NotFound", kind.plural() + " \"" + name + "\" not found");
    }
    return found;
  }

  Message create(Kind<?> kind, Message given) {
    Message object =
        ObjectMetas.edit(
            given,
            metadata ->
                metadata
                    .setName(
                        metadata.getName().isEmpty()
                            ? metadata.getGenerateName() + version
                            : metadata.getName())
                    .setUid(UUID.randomUUID().toString())
                    .setCreationTimestamp(Times.of(loop.now())));
    if (of(kind).containsKey(ObjectMetas.key(object))) {
      throw new ApiException(409, "AlreadyExists", ObjectMetas.key(object) + " exists");
    }
    return write(kind, "ADDED", object);
  }

  /** A write that changes nothing keeps the version. */
  Message replace(Kind<?> kind, Message old, Message object) {
    ObjectMeta was = ObjectMetas.of(old);
    ObjectMeta wanted = ObjectMetas.of(object);
    if (!List.of("", was.getResourceVersion()).contains(wanted.getResourceVersion())
        || !List.of("", was.getUid()).contains(wanted.getUid())) {
      throw new ApiException(409, "Conflict", ObjectMetas.key(old) + " has been modified");
    }
    return object.equals(old)
        ? old
        : write(
            kind, "MODIFIED", ObjectMetas.edit(object, metadata -> metadata.setUid(was.getUid())));
  }

  Message remove(Kind<?> kind, Message object) {
    return write(kind, "DELETED", object);
  }

  /** Empty if that version is too old. */
  Optional<List<Change>> since(long seen) {
    return seen < forgotten
        ? Optional.empty()
        : Optional.of(history.stream().filter(change -> change.version() > seen).toList());
  }

  /** As when the server restarts. */
  void forgetHistory() {
    history.clear();
    forgotten = ++version;
  }

  private Message write(Kind<?> kind, String type, Message object) {
    version++;
    Message stored =
        ObjectMetas.edit(object, metadata -> metadata.setResourceVersion(Long.toString(version)));
    of(kind).compute(ObjectMetas.key(stored), (key, old) -> type.equals("DELETED") ? null : stored);
    // Nodes watch neither, so they need not push other changes out.
    if (!kind.equals(Kinds.LEASE) && !kind.equals(Kinds.EVENT)) {
      history.add(new Change(version, kind, type, stored));
      listener.accept(history.getLast());
    }
    if (history.size() > HISTORY) {
      forgotten = history.remove().version();
    }
    return stored;
  }

  private SortedMap<String, Message> of(Kind<?> kind) {
    return objects.computeIfAbsent(kind, absent -> new TreeMap<>());
  }
}
