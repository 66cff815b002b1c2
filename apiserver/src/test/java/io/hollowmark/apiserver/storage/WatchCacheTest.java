package io.hollowmark.apiserver.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Cancellable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WatchCacheTest {
  private static final Resource<Pod> PODS = BuiltIn.PODS;
  private static final List<String> NAMESPACES = List.of("a", "a-b", "b");
  private static final List<String> LABELS = List.of("", "app=x", "app in (x,y)", "app!=x", "!app");
  private static final List<String> FIELDS =
      List.of(
          "",
          "spec.nodeName=n0",
          "spec.nodeName=",
          "metadata.name=p1",
          "metadata.namespace=b",
          "status.phase!=Failed",
          "status.podIP=ip1");

  private final MemoryStore store = new MemoryStore();
  private final WatchCache cache = store.caches().of(PODS.storageName());

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void pagesAtAnyRevisionEqualAFilteredCopyFromThen(int seed) {
    Random random = new Random(seed);
    Map<Long, List<Entry>> copies = new HashMap<>();
    for (int i = 0; i < 150; i++) {
      writeAny(random);
      copies.put(store.caches().revision(), cache.select(SelectionPredicate.in("")));
    }

    copies.forEach(
        (revision, all) -> {
          SelectionPredicate selection = anySelection(random);
          List<Entry> paged = new ArrayList<>();
          for (List<Entry> page = cache.select(selection, revision, "", 2);
              !page.isEmpty();
              page = cache.select(selection, revision, Iterables.getLast(page).key(), 2)) {
            paged.addAll(page);
          }
          assertThat(paged).isEqualTo(all.stream().filter(selection::matches).toList());
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void indexPassesEachChangeOnceToEveryWatcherThatSelectsIt(int seed) {
    Random random = new Random(seed);
    List<Heard> watchers =
        Stream.generate(() -> new Heard(anySelection(random))).limit(100).toList();
    long start = store.caches().revision();
    for (int i = 0; i < 300; i++) {
      writeAny(random);
    }

    for (Heard watcher : watchers) {
      Predicate<StorageEvent> selected =
          change ->
              watcher.selection.matches(change.before())
                  || watcher.selection.matches(change.after());
      assertThat(watcher.changes.stream().filter(selected).toList())
          .isEqualTo(cache.changesAfter(start).stream().filter(selected).toList());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void listIsInKeyOrderHoweverManyWritesCameSinceTheLast(int seed) {
    Random random = new Random(seed);
    List<String> keys =
        NAMESPACES.stream()
            .flatMap(namespace -> Stream.of(0, 1, 2, 3).map(i -> namespace + "/p" + i))
            .sorted()
            .toList();

    for (int list = 0; list < 30; list++) {
      for (int writes = random.nextInt(60); writes > 0; writes--) {
        writeAny(random);
      }

      assertThat(cache.select(SelectionPredicate.in("")))
          .isEqualTo(keys.stream().map(cache::get).filter(Objects::nonNull).toList());
    }
  }

  @Test
  void writeVisitsNoneOf30000WatchersThatDoNotSelectIt() {
    List<Heard> idle = new ArrayList<>();
    for (int i = 0; i < 7500; i++) {
      idle.add(new Heard(selection("", "", "spec.nodeName=other" + i)));
      idle.add(new Heard(selection("a", "", "metadata.name=other" + i)));
      idle.add(new Heard(selection("a", "app=other" + i, "")));
      idle.add(new Heard(selection("other" + i, "", "")));
    }
    Heard own = new Heard(selection("", "", "spec.nodeName=n0"));

    store.write(PODS.write(null, pod("a", "p", "n0").build(), false));

    assertThat(own.changes).hasSize(1);
    assertThat(idle).allMatch(watcher -> watcher.changes.isEmpty());
  }

  @Test
  void cancelledWatcherHearsNoMore() {
    Heard watcher = new Heard(selection("", "", "spec.nodeName=n0"));
    store.write(PODS.write(null, pod("a", "p", "n0").build(), false));
    watcher.subscription.cancel();
    store.write(PODS.write(null, pod("a", "q", "n0").build(), false));

    assertThat(watcher.changes).extracting(change -> change.after().name()).containsExactly("p");
  }

  @Test
  void historyKeepsToItsBudget() {
    Pod.Builder large = pod("a", "p", "n0");
    large.getMetadataBuilder().putAnnotations("filler", "x".repeat(1 << 20));
    for (int i = 0; i < 60; i++) {
      store.write(PODS.write(cache.get("a/p"), large.build(), false));
    }

    long now = store.caches().revision();
    assertThat(cache.remembers(now - 40)).isTrue();
    assertThat(cache.remembers(now - 50)).isFalse();
  }

  private void writeAny(Random random) {
    Pod.Builder pod =
        pod(
            pick(NAMESPACES, random),
            "p" + random.nextInt(4),
            pick(List.of("", "n0", "n1"), random));
    if (random.nextBoolean()) {
      pod.getMetadataBuilder().putLabels("app", pick(List.of("x", "y", "z"), random));
    }
    pod.getStatusBuilder()
        .setPhase(pick(List.of("Running", "Failed"), random))
        .setPodIP("ip" + random.nextInt(2));
    Entry current = cache.get(ObjectMetas.key(pod.build()));
    store.write(PODS.write(current, pod.build(), current != null && random.nextInt(4) == 0));
  }

  private static SelectionPredicate anySelection(Random random) {
    return selection(
        random.nextBoolean() ? "" : pick(NAMESPACES, random),
        pick(LABELS, random),
        pick(FIELDS, random));
  }

  private static SelectionPredicate selection(String namespace, String labels, String fields) {
    return PODS.select(namespace, Selector.parseLabels(labels), Selector.parseFields(fields));
  }

  private static Pod.Builder pod(String namespace, String name, String node) {
    return Pod.newBuilder()
        .setMetadata(ObjectMetas.named(namespace, name))
        .setSpec(PodSpec.newBuilder().setNodeName(node));
  }

  private static String pick(List<String> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }

  private final class Heard implements Watcher {
    final SelectionPredicate selection;
    final List<StorageEvent> changes = new ArrayList<>();
    final Cancellable subscription;

    Heard(SelectionPredicate selection) {
      this.selection = selection;
      subscription = cache.watch(selection, this);
    }

    @Override
    public void changed(StorageEvent change) {
      changes.add(change);
    }

    @Override
    public void missedChanges() {
      throw new AssertionError("a memory store has no gaps");
    }
  }

  @Test
  void historyHoldsItsLimitOfChangesAndNoMore() {
    long start = store.caches().revision();
    for (int i = 0; i < History.MAX_CHANGES; i++) {
      store.write(PODS.write(null, pod("a", "p" + i, "").build(), false));
    }
    assertThat(cache.remembers(start)).isTrue();

    store.write(PODS.write(null, pod("a", "last", "").build(), false));

    assertThat(cache.remembers(start)).isFalse();
    assertThat(cache.changesAfter(start + 1)).hasSize(History.MAX_CHANGES);
  }

  @ParameterizedTest
  @CsvSource({"pods, 48", "configmaps, 16"})
  void historyHoldsItsBudgetOfBytesAndNoMore(String resource, int mebibytes) {
    WatchCaches caches = new WatchCaches();
    ByteString nearlyOne =
        Pod.newBuilder()
            .setMetadata(ObjectMetas.named("a", "x".repeat((1 << 20) - 1000)))
            .build()
            .toByteString();
    for (int revision = 1; revision <= mebibytes; revision++) {
      caches.apply(
          resource, new Entry("a/" + revision, revision, nearlyOne, SelectableFields.NONE), false);
    }
    assertThat(caches.of(resource).remembers(0)).isTrue();

    caches.apply(
        resource, new Entry("a/last", mebibytes + 1, nearlyOne, SelectableFields.NONE), false);

    assertThat(caches.of(resource).remembers(0)).isFalse();
    assertThat(caches.of(resource).remembers(1)).isTrue();
  }
}
