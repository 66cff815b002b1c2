package io.hollowmark.node.traffic;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.loop.Loop;
import java.util.List;

/**
 * The servers of a fleet.
 *
 * @param partitions those that hold pods; empty if that is the main one
 */
public record ApiServers(
    Environment environment, ClusterAccess main, List<ClusterAccess> partitions, String version) {
  public List<ClusterAccess> holdingPods() {
    return partitions.isEmpty() ? List.of(main) : partitions;
  }

  public String userAgent(String program) {
    return program + "/" + version + " (linux/amd64) kubernetes/df11db1";
  }

  public ApiClient connect(ClusterAccess access, Loop loop, String userAgent) {
    return ApiClient.connect(environment, access, loop, userAgent);
  }
}
