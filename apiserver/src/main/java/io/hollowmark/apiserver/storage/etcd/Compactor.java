package io.hollowmark.apiserver.storage.etcd;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.common.exception.CompactedException;
import io.etcd.jetcd.watch.WatchEvent;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Loop;
import java.util.List;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps etcd from filling up, as kube-apiserver does. A compaction takes the history of all keys,
 * so by default it comes only after a look at every key and every change that would go has shown
 * them to be Hollowmark's. Confined to the store's loop.
 */
final class Compactor {
  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);

  private final Etcd etcd;
  private final EtcdConfig.Compaction config;
  private final LongSupplier revision;
  private Cancellable timer = Cancellable.NOTHING;
  private Cancellable replay = Cancellable.NOTHING;

  /** The store's revision at the previous turn. */
  private long target;

  /** Whether {@link #saw} has had every change that etcd still holds. */
  private boolean complete;

  /** From the search for foreign keys to the end of the replay, which may outlast a turn. */
  private boolean replaying;

  /** Counts replays, so that the last answers of a dropped one are ignored. */
  private int turn;

  private boolean stopped;

  Compactor(Etcd etcd, EtcdConfig.Compaction config, LongSupplier revision) {
    this.etcd = etcd;
    this.config = config;
    this.revision = revision;
  }

  void start(Loop loop) {
    if (!config.interval().isZero() && !stopped) {
      timer = loop.every(config.interval(), this::tick);
    }
  }

  void stop() {
    stopped = true;
    timer.cancel();
    endReplay();
  }

  /** Hears of each key that changes. */
  void saw(ByteSequence key) {
    if (!stopped && !config.evenIfShared() && !key.startsWith(KeyLayout.ROOT)) {
      stop();
      if (!config.interval().isZero()) {
        LOG.info(
            "another program uses this etcd, so Hollowmark leaves compacting it to others; --etcd-compaction-interval overrides that");
      }
    }
  }

  /** The store has skipped some changes. */
  void missedChanges() {
    complete = false;
    endReplay();
  }

  private void tick() {
    long upTo = target;
    target = revision.getAsLong();
    if (upTo == 0) {
      return;
    }
    if (complete || config.evenIfShared()) {
      compact(upTo);
      return;
    }
    if (replaying) {
      return;
    }
    endReplay();
    replaying = true;
    int own = turn;
    etcd.foreignKey()
        .onSuccess(
            key -> {
              key.ifPresent(this::saw);
              if (own == turn) {
                replay(1, upTo);
              }
            })
        .onFailure(
            cause -> {
              if (own == turn) {
                endReplay();
              }
            });
  }

  /** Reads the history up to where the store's own watch has taken over. */
  private void replay(long from, long upTo) {
    endReplay();
    replaying = true;
    int own = turn;
    replay =
        etcd.watch(
            from,
            events -> {
              events.forEach(event -> saw(event.getKeyValue().getKey()));
              if (own == turn && reaches(events, target)) {
                endReplay();
                complete = true;
                compact(upTo);
              }
            },
            failure -> {
              if (own == turn && failure instanceof CompactedException compacted) {
                replay(compacted.getCompactedRevision(), upTo);
              } else if (own == turn) {
                endReplay();
              }
            });
  }

  private void endReplay() {
    turn++;
    replaying = false;
    replay.cancel();
    replay = Cancellable.NOTHING;
  }

  private static boolean reaches(List<WatchEvent> events, long revision) {
    return events.stream().anyMatch(event -> event.getKeyValue().getModRevision() >= revision);
  }

  /** Another server may have been first. */
  private void compact(long upTo) {
    etcd.compact(upTo).onFailure(cause -> LOG.debug("no compaction", cause));
  }
}
