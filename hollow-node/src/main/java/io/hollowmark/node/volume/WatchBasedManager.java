package io.hollowmark.node.volume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One node's watches on single ConfigMaps and Secrets, each shared by the pods that name the
 * object. Confined to the node's loop.
 */
final class WatchBasedManager {
  private static final Duration SHORTEST_WATCH = Duration.ofMinutes(30);
  private static final Duration SYNC_TIMEOUT = Duration.ofSeconds(1);

  /** A kubelet looks once a minute for watches that nothing has read for five. */
  private static final Duration IDLE = Duration.ofMinutes(5);

  private static final double IDLE_JITTER = 0.2;

  private record Key(boolean secret, String namespace, String name) {}

  private final ApiClient client;
  private final RandomGenerator random;
  private final Map<Key, Watch> watches = new LinkedHashMap<>();

  WatchBasedManager(ApiClient client, RandomGenerator random) {
    this.client = client;
    this.random = random;
  }

  /**
   * @param mounted whether the pod keeps reading the object, as it does a volume's
   */
  Watch hold(String namespace, ConfigReference need, boolean mounted) {
    Watch watch =
        watches.computeIfAbsent(new Key(need.secret(), namespace, need.name()), Watch::new);
    watch.holders++;
    watch.mounts += mounted ? 1 : 0;
    watch.open();
    return watch;
  }

  /** The watch that a pod holds already. */
  Watch of(String namespace, ConfigReference need) {
    return requireNonNull(watches.get(new Key(need.secret(), namespace, need.name())));
  }

  final class Watch {
    private final Key key;
    private final Promise<Void> listed = Promise.promise();
    private @Nullable Reflector<?> reflector;
    private Cancellable idle = Cancellable.NOTHING;

    /** Null while the object does not exist. */
    private @Nullable Set<String> keys;

    private boolean immutable;
    private int holders;
    private int mounts;

    private Watch(Key key) {
      this.key = key;
    }

    /** Succeeds after the first list, or after a second without it. */
    Future<Void> settled() {
      if (listed.future().isComplete()) {
        return listed.future();
      }
      Promise<Void> settled = Promise.promise();
      Cancellable timer = client.loop().after(SYNC_TIMEOUT, settled::tryComplete);
      listed
          .future()
          .onSuccess(
              done -> {
                timer.cancel();
                settled.tryComplete();
              });
      return settled.future();
    }

    /** Reads the object, and says what keeps it from meeting the need. */
    Optional<String> problem(ConfigReference need, UnaryOperator<String> missingKey) {
      if (!listed.future().isComplete()) {
        return Optional.of(
            "failed to sync " + need.noun() + " cache: timed out waiting for the condition");
      }
      if (immutable) {
        close();
      } else {
        open();
      }
      Set<String> present = keys;
      if (need.optional()) {
        return Optional.empty();
      }
      return present == null
          ? Optional.of(need.noun() + " \"" + need.name() + "\" not found")
          : need.keys().stream()
              .filter(wanted -> !present.contains(wanted))
              .findFirst()
              .map(missingKey);
    }

    void release(boolean mounted) {
      mounts -= mounted ? 1 : 0;
      if (--holders == 0) {
        close();
        watches.remove(key);
      } else if (mounted && reflector != null) {
        open();
      }
    }

    private void open() {
      if (reflector == null && !immutable) {
        reflector =
            key.secret()
                ? reflect(
                    Kinds.SECRET,
                    secret -> learn(secret.getDataMap().keySet(), secret.getImmutable()))
                : reflect(
                    Kinds.CONFIG_MAP,
                    map ->
                        learn(
                            Sets.union(map.getDataMap().keySet(), map.getBinaryDataMap().keySet()),
                            map.getImmutable()));
      }
      idle.cancel();
      idle =
          mounts > 0
              ? Cancellable.NOTHING
              : client.loop().after(Backoff.jittered(IDLE, IDLE_JITTER, random), this::close);
    }

    private void close() {
      idle.cancel();
      if (reflector != null) {
        reflector.stop();
        reflector = null;
      }
    }

    private void learn(Set<String> present, boolean fixed) {
      keys = ImmutableSet.copyOf(present);
      immutable = fixed;
    }

    private <T extends Message> Reflector<T> reflect(Kind<T> kind, Consumer<T> learn) {
      Reflector.Sink<T> sink =
          new Reflector.Sink<>() {
            @Override
            public void replace(List<T> objects) {
              keys = null;
              objects.forEach(learn);
              // Later, so that the watch is on its way before a reader can close it.
              client.loop().execute(listed::tryComplete);
            }

            @Override
            public void put(T object) {
              learn.accept(object);
            }

            @Override
            public void remove(T object) {
              keys = null;
            }
          };
      Reflector<T> started =
          new Reflector<>(client, kind, Query.named(key.namespace(), key.name()), sink, random)
              .watchingFor(SHORTEST_WATCH, true);
      started.start();
      return started;
    }
  }
}
