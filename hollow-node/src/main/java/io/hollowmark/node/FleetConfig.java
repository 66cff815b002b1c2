package io.hollowmark.node;

import io.hollowmark.kube.client.CallObserver;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.kube.pki.CertificateAuthority;
import io.hollowmark.node.behaviour.BehaviourRule;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a fleet runs, and where.
 *
 * @param authority of a control plane that Hollowmark started, to sign a certificate for each node;
 *     null for any other
 * @param observer hears of every node's requests, on that node's loop
 * @param podAccess the servers that hold pods; empty if that is the one that holds the Nodes
 * @param behaviours override those of the pools
 * @param runId labels what the fleet creates, unless it is empty
 */
public record FleetConfig(
    ClusterAccess access,
    @Nullable CertificateAuthority authority,
    List<NodePool> pools,
    FleetOptions options,
    long seed,
    CallObserver observer,
    List<ClusterAccess> podAccess,
    List<BehaviourRule> behaviours,
    String runId) {
  public FleetConfig(
      ClusterAccess access,
      @Nullable CertificateAuthority authority,
      List<NodePool> pools,
      FleetOptions options,
      long seed,
      CallObserver observer) {
    this(access, authority, pools, options, seed, observer, List.of(), List.of(), "");
  }

  public FleetConfig withPodAccess(List<ClusterAccess> other) {
    return new FleetConfig(
        access, authority, pools, options, seed, observer, other, behaviours, runId);
  }

  public FleetConfig withBehaviours(List<BehaviourRule> other) {
    return new FleetConfig(
        access, authority, pools, options, seed, observer, podAccess, other, runId);
  }

  public FleetConfig withRunId(String other) {
    return new FleetConfig(
        access, authority, pools, options, seed, observer, podAccess, behaviours, other);
  }

  /** The labels of everything that the fleet creates. */
  Map<String, String> marks() {
    return runId.isEmpty() ? Map.of() : Map.of(Marks.RUN, runId);
  }
}
