package io.hollowmark.cli;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.RateLimit;
import io.hollowmark.client.RateOverride;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.guard.RealNodes;
import io.hollowmark.runtime.Environment;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of a control-plane component that runs alone. */
final class ComponentFlags {
  @Mixin private KubeconfigFlags kubeconfig;

  @Option(
      names = "--kube-api-qps",
      paramLabel = "N",
      description =
          "Requests a second. Default: upstream's, 50 for the scheduler and 20 for each controller.")
  private @Nullable Double qps;

  @Option(
      names = "--kube-api-burst",
      paramLabel = "N",
      description = "Requests in a burst. Default: upstream's, 100 and 30.")
  private @Nullable Integer burst;

  @Option(names = "--allow-real-nodes", description = "Go on in a cluster that has real nodes.")
  private boolean allowRealNodes;

  RateLimit rate(RateLimit otherwise) {
    return new RateOverride(qps, burst).over(otherwise);
  }

  /** Reaches the cluster, and refuses one that has real nodes. */
  ClusterAccess cluster(Environment environment) {
    ClusterAccess access = kubeconfig.required();
    ApiClient client = ApiClient.connect(environment, access, "hollow");
    client
        .loop()
        .await(
            () ->
                (allowRealNodes
                        ? RealNodes.list(client).<Void>mapEmpty()
                        : RealNodes.refuseAny(client))
                    .onComplete(done -> client.transport().close()));
    return access;
  }
}
