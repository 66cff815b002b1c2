package io.hollowmark.apiserver.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every store must do. */
public abstract class StoreContract {
  protected static final Resource<Pod> PODS = BuiltIn.PODS;

  @AutoClose private final Environment environment = new RealEnvironment();

  protected final Loop loop = environment.newLoop();
  protected Store store;

  protected abstract Store open();

  @BeforeEach
  void openStore() {
    store = open();
  }

  @AfterEach
  void closeStore() {
    store.close();
  }

  @Test
  void eachWriteGetsAHigherRevisionAndIsInTheCacheWhenItCompletes() {
    Entry first = write(store, null, pod("a", "n1"), false).orElseThrow();
    Entry second = write(store, first, pod("a", "n2"), false).orElseThrow();

    assertThat(second.revision()).isGreaterThan(first.revision());
    assertThat(PODS.read(shown(store, "a")).getSpec().getNodeName()).isEqualTo("n2");
    assertThat(shown(store, "a").metadata().getResourceVersion())
        .isEqualTo(Long.toString(second.revision()));
  }

  @Test
  void writeBasedOnAnOldReadLosesAndChangesNothing() {
    Entry first = write(store, null, pod("a", "n1"), false).orElseThrow();
    Entry second = write(store, first, pod("a", "n2"), false).orElseThrow();

    assertThat(write(store, null, pod("a", "n3"), false)).isEmpty();
    assertThat(write(store, first, pod("a", "n3"), false)).isEmpty();
    assertThat(write(store, first, pod("a", "n3"), true)).isEmpty();
    assertThat(shown(store, "a").bytes()).isEqualTo(second.bytes());
  }

  @Test
  void oneOfManyWritesBasedOnTheSameReadWins() {
    Entry first = write(store, null, pod("a", "n"), false).orElseThrow();

    List<Optional<Entry>> results =
        loop.await(
            () ->
                Future.results(
                    IntStream.range(0, 20)
                        .mapToObj(i -> store.write(PODS.write(first, pod("a", "n" + i), false)))
                        .toList()));

    assertThat(results.stream().flatMap(Optional::stream).map(Entry::bytes))
        .containsExactly(shown(store, "a").bytes());
  }

  @Test
  void watchersHearEveryChangeInOrderAndARemovalsLastState() {
    List<String> heard = listen(store);

    Entry made = write(store, null, pod("a", "n1"), false).orElseThrow();
    Entry moved = write(store, made, pod("a", "n2"), false).orElseThrow();
    write(store, moved, pod("a", "last"), true);

    assertThat(heard).containsExactly("a on n1", "a on n2", "a on last removed");
    assertThat(shown(store, "a")).isNull();
    assertThat(write(store, moved, pod("a", "n3"), false)).isEmpty();
    assertThat(write(store, null, pod("a", "n3"), false)).isPresent();
  }

  @Test
  void oldRevisionsCanBeRead() {
    Entry a = write(store, null, pod("a", "n1"), false).orElseThrow();
    Entry b = write(store, null, pod("b", "n1"), false).orElseThrow();
    write(store, a, pod("a", "n1"), true);
    write(store, b, pod("b", "n2"), false);
    write(store, null, pod("c", "n1"), false);

    List<Entry> then =
        loop.await(
            () ->
                Future.succeededFuture(
                    store
                        .caches()
                        .of(PODS.storageName())
                        .select(SelectionPredicate.in(""), b.revision(), "", 10)));

    assertThat(then).extracting(Entry::bytes).containsExactly(a.bytes(), b.bytes());
  }

  protected static Pod pod(String name, String node) {
    return Pod.newBuilder()
        .setMetadata(ObjectMetas.named("ns", name))
        .setSpec(PodSpec.newBuilder().setNodeName(node))
        .build();
  }

  @CanIgnoreReturnValue
  protected Optional<Entry> write(Store to, Entry read, Pod pod, boolean removal) {
    return loop.await(() -> to.write(PODS.write(read, pod, removal)));
  }

  protected Entry shown(Store by, String name) {
    return loop.await(
        () -> Future.succeededFuture(by.caches().of(PODS.storageName()).get("ns/" + name)));
  }

  protected List<String> listen(Store to) {
    List<String> heard = new CopyOnWriteArrayList<>();
    Watcher watcher =
        new Watcher() {
          @Override
          public void changed(StorageEvent change) {
            heard.add(
                change.after().name()
                    + " on "
                    + PODS.read(change.after()).getSpec().getNodeName()
                    + (change.removal() ? " removed" : ""));
          }

          @Override
          public void missedChanges() {
            heard.add("gap");
          }
        };
    loop.run(() -> to.caches().of(PODS.storageName()).watch(SelectionPredicate.in(""), watcher));
    return heard;
  }
}
