package io.hollowmark.scheduler.plugin;

import java.util.Collection;
import java.util.Optional;

/**
 * What a plugin keeps of the objects of one kind. The namespace is empty for a kind that has none.
 */
public interface Watched<V> {
  Optional<V> get(String namespace, String name);

  Collection<V> in(String namespace);
}
