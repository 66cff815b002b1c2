package io.hollowmark.node.network;

import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.client.Transport;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.runtime.Environment;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a fleet gets its loops and connections. A test gives it one manual loop and a scripted
 * server.
 */
public interface Network {
  /** At least one. */
  List<Loop> loops();

  Transport connect(ClusterAccess access, Loop loop, String userAgent);

  /** The loop that the caller runs on; null on any other thread. */
  default @Nullable Loop currentLoop() {
    return null;
  }

  /** Whether a connection to this server takes a socket. */
  default boolean dials(ClusterAccess access) {
    return false;
  }

  static Network of(Environment engine) {
    List<Loop> loops = Stream.generate(engine::newLoop).limit(engine.parallelism()).toList();

    return new Network() {
      @Override
      public List<Loop> loops() {
        return loops;
      }

      @Override
      public Transport connect(ClusterAccess access, Loop loop, String userAgent) {
        return ApiClient.connect(engine, access, loop, userAgent).transport();
      }

      @Override
      public @Nullable Loop currentLoop() {
        return engine.currentLoop();
      }

      @Override
      public boolean dials(ClusterAccess access) {
        return engine.dials(access.server());
      }
    };
  }
}
