package io.hollowmark.node.traffic;

import io.hollowmark.kube.client.ApiClient;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.time.Loop;
import io.hollowmark.node.network.Network;
import java.util.List;

/**
 * The servers of a fleet.
 *
 * @param partitions those that hold pods; empty if that is the main one
 */
public record Servers(
    Network network, ClusterAccess main, List<ClusterAccess> partitions, String version) {
  public List<ClusterAccess> holdingPods() {
    return partitions.isEmpty() ? List.of(main) : partitions;
  }

  public String userAgent(String program) {
    return program + "/" + version + " (linux/amd64) kubernetes/df11db1";
  }

  ApiClient connect(ClusterAccess access, Loop loop, String userAgent) {
    return new ApiClient(network.connect(access, loop, userAgent), loop);
  }
}
