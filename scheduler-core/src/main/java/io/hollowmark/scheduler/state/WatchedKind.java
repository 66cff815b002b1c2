package io.hollowmark.scheduler.state;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Table;
import com.google.common.collect.Tables;
import com.google.protobuf.Message;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The objects of one kind, as the digests that plugins have asked for. Confined to one loop. */
public final class WatchedKind<T extends Message> implements Reflector.Sink<T> {
  private static final Logger LOG = LoggerFactory.getLogger(WatchedKind.class);

  private record Name(String namespace, String name) {
    static Name of(Message object) {
      return new Name(ObjectMetas.of(object).getNamespace(), ObjectMetas.of(object).getName());
    }
  }

  private final class Digests<V> implements Watched<V> {
    private final Function<T, V> digest;
    private final Table<String, String, V> kept =
        Tables.newCustomTable(new LinkedHashMap<>(), LinkedHashMap::new);

    Digests(Function<T, V> digest) {
      this.digest = digest;
    }

    @Override
    public Optional<V> get(String namespace, String name) {
      return Optional.ofNullable(kept.get(namespace, name));
    }

    @Override
    public Collection<V> in(String namespace) {
      return kept.containsRow(namespace)
          ? Collections.unmodifiableCollection(kept.row(namespace).values())
          : List.of();
    }

    /** Returns whether anything differs. An object that cannot be digested counts as absent. */
    boolean put(Name name, T object) {
      try {
        V value = digest.apply(object);
        return !value.equals(kept.put(name.namespace(), name.name(), value));
      } catch (RuntimeException e) {
        LOG.warn("cannot read {} {}: {}", kind, ObjectMetas.key(object), e.toString());
        return remove(name);
      }
    }

    boolean remove(Name name) {
      return kept.remove(name.namespace(), name.name()) != null;
    }

    Stream<Name> names() {
      return kept.rowMap().entrySet().stream()
          .flatMap(
              row -> row.getValue().keySet().stream().map(name -> new Name(row.getKey(), name)));
    }
  }

  private final Kind<T> kind;
  private final Consumer<Change> changes;
  private final List<Digests<?>> all = new ArrayList<>();
  private final Promise<Void> listed = Promise.promise();

  public WatchedKind(Kind<T> kind, Consumer<Change> changes) {
    this.kind = kind;
    this.changes = changes;
  }

  public Kind<T> kind() {
    return kind;
  }

  /** Succeeds after the first list. */
  public Future<Void> listed() {
    return listed.future();
  }

  public <V> Watched<V> digestedBy(Function<T, V> digest) {
    Digests<V> digests = new Digests<>(digest);
    all.add(digests);
    return digests;
  }

  @Override
  public void replace(List<T> objects) {
    Set<Name> current = objects.stream().map(Name::of).collect(toImmutableSet());
    all.stream()
        .flatMap(Digests::names)
        .filter(name -> !current.contains(name))
        .distinct()
        .toList()
        .forEach(name -> change(name, digests -> digests.remove(name)));
    objects.forEach(this::put);
    listed.tryComplete();
  }

  @Override
  public void put(T object) {
    Name name = Name.of(object);
    change(name, digests -> digests.put(name, object));
  }

  @Override
  public void remove(T object) {
    Name name = Name.of(object);
    change(name, digests -> digests.remove(name));
  }

  private void change(Name name, Predicate<Digests<?>> apply) {
    boolean differs = false;
    for (Digests<?> digests : all) {
      differs |= apply.test(digests);
    }
    if (differs) {
      changes.accept(new Change.ObjectChanged(kind, name.namespace(), name.name()));
    }
  }
}
