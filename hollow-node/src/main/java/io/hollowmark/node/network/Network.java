package io.hollowmark.node.network;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Transport;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.Loop;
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

  default HolderIdentity newHolder() {
    return HolderIdentity.create();
  }

  /** Whether a connection to this server takes a socket. */
  default boolean dials(ClusterAccess access) {
    return false;
  }

  static Network of(Environment environment) {
    List<Loop> loops =
        Stream.generate(environment::newLoop).limit(environment.parallelism()).toList();

    return new Network() {
      @Override
      public List<Loop> loops() {
        return loops;
      }

      @Override
      public Transport connect(ClusterAccess access, Loop loop, String userAgent) {
        return ApiClient.connect(environment, access, loop, userAgent).transport();
      }

      @Override
      public @Nullable Loop currentLoop() {
        return environment.currentLoop();
      }

      @Override
      public HolderIdentity newHolder() {
        return environment.newHolder();
      }

      @Override
      public boolean dials(ClusterAccess access) {
        return environment.dials(access.server());
      }
    };
  }
}
