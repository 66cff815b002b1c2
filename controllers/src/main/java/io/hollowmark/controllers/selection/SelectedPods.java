package io.hollowmark.controllers.selection;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the pods that each object of a kind selects. A pod's change costs a look at the selectors
 * that name one of its labels.
 */
public final class SelectedPods<S extends Message> {
  private record Watcher(String key, Selector selector, Set<String> pods) {}

  private final Informer<Pod> pods;
  private final Map<String, Watcher> byKey = new LinkedHashMap<>();
  private final Map<String, Map<String, Watcher>> byAnchor = new LinkedHashMap<>();

  /**
   * @param selector empty for an object that selects nothing
   */
  public SelectedPods(
      Informer<S> selecting,
      Function<S, Optional<Selector>> selector,
      Informer<Pod> pods,
      WorkQueue queue) {
    this.pods = pods;
    Informer.Index<Pod> byNamespace = pods.index(pod -> pod.getMetadata().getNamespace());
    selecting.listen(
        (before, after) -> {
          Optional<Selector> wanted = Optional.ofNullable(after).flatMap(selector);
          if (wanted.equals(Optional.ofNullable(before).flatMap(selector))) {
            return;
          }
          S object = requireNonNull(after == null ? before : after);
          String namespace = ObjectMetas.of(object).getNamespace();
          forget(ObjectMetas.key(object), namespace);
          wanted.ifPresent(
              labels -> {
                Watcher watcher =
                    new Watcher(
                        ObjectMetas.key(object),
                        labels,
                        byNamespace.get(namespace).stream()
                            .filter(pod -> labels.matches(pod.getMetadata().getLabelsMap()))
                            .map(ObjectMetas::key)
                            .collect(Collectors.toCollection(TreeSet::new)));
                byKey.put(watcher.key(), watcher);
                byAnchor
                    .computeIfAbsent(anchor(namespace, labels), anchor -> new LinkedHashMap<>())
                    .put(watcher.key(), watcher);
              });
        });
    pods.listen(
        (before, after) -> {
          if (before != null) {
            watchers(before)
                .forEach(
                    watcher -> {
                      watcher.pods().remove(ObjectMetas.key(before));
                      queue.add(watcher.key());
                    });
          }
          if (after != null) {
            watchers(after)
                .forEach(
                    watcher -> {
                      watcher.pods().add(ObjectMetas.key(after));
                      queue.add(watcher.key());
                    });
          }
        });
  }

  /** In the order of their names. */
  public List<Pod> of(S object) {
    Watcher watcher = byKey.get(ObjectMetas.key(object));
    return watcher == null
        ? List.of()
        : watcher.pods().stream().map(key -> requireNonNull(pods.get(key))).toList();
  }

  private void forget(String key, String namespace) {
    Watcher old = byKey.remove(key);
    if (old != null) {
      byAnchor.computeIfPresent(
          anchor(namespace, old.selector()),
          (anchor, watchers) -> {
            watchers.remove(key);
            return watchers.isEmpty() ? null : watchers;
          });
    }
  }

  private Stream<Watcher> watchers(Pod pod) {
    if (byKey.isEmpty()) {
      return Stream.empty();
    }
    Map<String, String> labels = pod.getMetadata().getLabelsMap();
    return Stream.concat(
            Stream.of(""),
            labels.entrySet().stream().map(label -> label.getKey() + "=" + label.getValue()))
        .flatMap(
            label ->
                byAnchor
                    .getOrDefault(pod.getMetadata().getNamespace() + " " + label, Map.of())
                    .values()
                    .stream())
        .filter(watcher -> watcher.selector().matches(labels));
  }

  /** One label that every selected pod must have, if there is one. */
  private static String anchor(String namespace, Selector selector) {
    return namespace
        + " "
        + selector.requirements().stream()
            .flatMap(
                each -> selector.pinned(each.key()).map(value -> each.key() + "=" + value).stream())
            .findFirst()
            .orElse("");
  }
}
