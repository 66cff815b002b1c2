package io.hollowmark.node.volume;

import io.hollowmark.client.ApiClient;
import io.hollowmark.k8s.core.v1.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** One pod's volumes, and the other objects that it names. Confined to the node's loop. */
public interface VolumeManager {
  /** Is told the outcome of each attempt to mount. */
  interface Listener {
    /** An attempt has failed, and will be repeated. */
    void mountFailed(String message);

    /**
     * All volumes are there.
     *
     * @param since when the attempt that succeeded began, on the loop's monotonic clock
     */
    void mounted(long since);
  }

  /** For lean traffic: every volume is mounted at once, without a request. */
  VolumeManager NO_OP =
      new VolumeManager() {
        @Override
        public void mount(long now, Duration delay, Listener listener) {
          listener.mounted(now);
        }

        @Override
        public Optional<String> problemWith(List<ConfigReference> environment) {
          return Optional.empty();
        }

        @Override
        public void release() {}
      };

  /**
   * Makes the volumes of the pods that one node has from one server. Watches open as a pod arrives.
   */
  static Function<Pod, VolumeManager> fetchedBy(ApiClient client, RandomGenerator random) {
    WatchBasedManager watches = new WatchBasedManager(client, random);
    return pod -> new FetchingVolumeManager(pod, client, watches, random);
  }

  /** Begins after the delay, and keeps trying. */
  void mount(long now, Duration delay, Listener listener);

  /** Why a container with this environment cannot be created. */
  Optional<String> problemWith(List<ConfigReference> environment);

  void release();
}
