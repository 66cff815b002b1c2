package io.hollowmark.apiserver.storage.etcd;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.protobuf.ByteString;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.common.exception.CompactedException;
import io.etcd.jetcd.watch.WatchEvent;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectableFields;
import io.hollowmark.apiserver.storage.Store;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.apiserver.storage.Write;
import io.hollowmark.apiserver.storage.etcd.KeyLayout.Address;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A store whose revisions are etcd's. Writes are transactions, and reach the watch caches only
 * through one watch, so all servers show them in one order. That watch sees every revision, so a
 * gap is known for what it is: the watch caches are then loaded anew, and their watchers told.
 */
public final class EtcdStore implements Store {
  private static final Logger LOG = LoggerFactory.getLogger(EtcdStore.class);
  private static final Duration RETRY = Duration.ofMillis(500);

  private final Etcd etcd;
  private final Loop loop;

  /** Reads what selectors need of a stored object of a resource. */
  private final BiFunction<String, ByteString, SelectableFields> selectable;

  private final WatchCaches caches = new WatchCaches();
  private final Compactor compactor;

  /** Who waits for the watch caches to reach a revision. */
  private final NavigableMap<Long, Promise<Void>> waiting = new TreeMap<>();

  private Future<Long> reading = succeededFuture(0L);
  private @Nullable Promise<Void> nextReading;
  private Cancellable watch = Cancellable.NOTHING;

  /** Counts watches, so that a dropped one's last events are ignored. */
  private int epoch;

  private boolean recovering;
  private boolean closed;

  private EtcdStore(
      EtcdConfig config, Loop loop, BiFunction<String, ByteString, SelectableFields> selectable) {
    this.selectable = selectable;
    etcd = new Etcd(config, loop);
    compactor = new Compactor(etcd, config.compaction(), caches::revision);
    this.loop = loop;
  }

  /** Blocks until the watch caches hold what etcd does. */
  public static EtcdStore open(
      EtcdConfig config, Loop loop, BiFunction<String, ByteString, SelectableFields> selectable) {
    EtcdStore store = new EtcdStore(config, loop, selectable);
    try {
      loop.await(store::start);
      return store;
    } catch (RuntimeException e) {
      store.close();
      throw e instanceof ApiException
          ? new CannotRun(
              "cannot use " + Joiner.on(',').join(config.servers()) + ": " + e.getMessage(), e)
          : e;
    }
  }

  @Override
  public WatchCaches caches() {
    return caches;
  }

  /** Callers share reads, but only one that starts after they ask. */
  @Override
  public Future<Void> catchUp() {
    if (nextReading != null) {
      return nextReading.future();
    }
    Promise<Void> next = Promise.promise();
    nextReading = next;
    reading.onComplete(
        previous -> {
          nextReading = null;
          long shown = caches.revision();
          reading = etcd.revision();
          reading
              .compose(
                  revision -> {
                    if (revision >= shown) {
                      return reach(revision);
                    }
                    recover(true, "it has gone back to revision " + revision);
                    return failedFuture(
                        Etcd.unavailable("its data was replaced, and is being read again"));
                  })
              .onComplete(next::handle);
        });
    return next.future();
  }

  @Override
  public Future<Optional<Entry>> write(Write write) {
    return etcd.write(write)
        .compose(
            response -> {
              long revision = response.getHeader().getRevision();
              return reach(revision)
                  .map(
                      shown ->
                          response.isSucceeded()
                              ? Optional.of(write.at(revision))
                              : Optional.empty());
            });
  }

  @Override
  public void close() {
    loop.run(
        () -> {
          closed = true;
          epoch++;
          watch.cancel();
          compactor.stop();
        });
    etcd.close();
  }

  private Future<Void> start() {
    return Retries.patiently(loop, etcd::claimFormat)
        .compose(
            format ->
                format.equals(KeyLayout.VERSION)
                    ? load()
                    : failedFuture(
                        new CannotRun(
                            "etcd holds Hollowmark data of format "
                                + format
                                + ", and this release reads format "
                                + KeyLayout.VERSION
                                + ": use the release that wrote it")))
        .onSuccess(
            loaded -> {
              follow();
              compactor.start(loop);
            });
  }

  private Future<Void> load() {
    Map<String, List<Entry>> snapshot = new LinkedHashMap<>();
    return etcd.revision()
        .compose(
            revision ->
                etcd.readAll(
                        revision,
                        stored -> {
                          Address address = Address.of(stored);
                          if (address != null) {
                            snapshot
                                .computeIfAbsent(address.resource(), unused -> new ArrayList<>())
                                .add(
                                    address.entry(
                                        stored.getModRevision(), stored.getValue(), selectable));
                          }
                        })
                    .onSuccess(
                        read -> {
                          caches.replace(revision, snapshot);
                          compactor.missedChanges();
                          wake();
                        }));
  }

  /**
   * Starts at the revision that the watch caches already show. An older etcd accepts a watch from
   * the very revision that it was compacted to, but leaves out that revision's deletions.
   */
  private void follow() {
    int own = ++epoch;
    watch =
        etcd.watch(
            caches.revision(),
            events -> {
              if (own == epoch) {
                show(events);
              }
            },
            failure -> {
              if (own == epoch) {
                recover(
                    failure instanceof CompactedException, String.valueOf(failure.getMessage()));
              }
            });
  }

  /** The events of one revision arrive together. */
  private void show(List<WatchEvent> events) {
    long before = caches.revision();
    long lastObject = 0;
    ByteSequence lastState = null;
    for (WatchEvent event : events) {
      KeyValue stored = event.getKeyValue();
      compactor.saw(stored.getKey());
      long revision = stored.getModRevision();
      if (revision <= before) {
        continue;
      }
      if (revision > caches.revision() + 1) {
        recover(true, "its watch skipped revision " + (caches.revision() + 1));
        return;
      }
      Address address = Address.of(stored);
      boolean removal = event.getEventType() == WatchEvent.EventType.DELETE;
      try {
        if (address != null && (revision == lastObject || (removal && lastState == null))) {
          throw new CannotRun(
              "something other than Hollowmark changed "
                  + address.resource()
                  + "/"
                  + address.key());
        }
        if (address != null) {
          caches.apply(
              address.resource(),
              address.entry(
                  revision, removal ? requireNonNull(lastState) : stored.getValue(), selectable),
              removal);
          lastObject = revision;
        }
      } catch (CannotRun foreign) {
        recover(true, String.valueOf(foreign.getMessage()));
        return;
      }
      caches.advance(revision);
      lastState = !removal && stored.getKey().equals(KeyLayout.REMOVED) ? stored.getValue() : null;
    }
    wake();
  }

  private Future<Void> reach(long revision) {
    if (caches.revision() >= revision) {
      return succeededFuture();
    }
    return waiting
        .computeIfAbsent(
            revision,
            unused -> {
              Promise<Void> reached = Promise.promise();
              Cancellable deadline =
                  loop.after(
                      Etcd.TIMEOUT,
                      () -> {
                        waiting.remove(revision);
                        recover(false, "its watch is silent");
                        reached.tryFail(
                            Etcd.unavailable("its watch did not reach revision " + revision));
                      });
              reached.future().onComplete(done -> deadline.cancel());
              return reached;
            })
        .future();
  }

  private void wake() {
    while (!waiting.isEmpty() && waiting.firstKey() <= caches.revision()) {
      waiting.pollFirstEntry().getValue().complete();
    }
  }

  /**
   * Follows etcd again once it answers: from where the watch caches are if it can, else from a new
   * snapshot.
   */
  private void recover(boolean reload, String why) {
    if (recovering || closed) {
      return;
    }
    LOG.warn("lost track of etcd: {}", why);
    recovering = true;
    epoch++;
    watch.cancel();
    resume(reload);
  }

  private void resume(boolean reload) {
    loop.after(
        RETRY,
        () -> {
          if (closed) {
            return;
          }
          etcd.revision()
              .compose(
                  revision ->
                      reload || revision < caches.revision()
                          ? load()
                          : Future.<Void>succeededFuture())
              .onComplete(
                  ready -> {
                    recovering = false;
                    if (!closed) {
                      follow();
                    }
                  },
                  failure -> {
                    if (failure instanceof CannotRun) {
                      LOG.warn("{}", failure.getMessage());
                    }
                    resume(reload);
                  });
        });
  }
}
