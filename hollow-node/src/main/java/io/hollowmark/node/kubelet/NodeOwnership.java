package io.hollowmark.node.kubelet;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.guard.LeaseHolders;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which Nodes a fleet may run: hollow ones that name it as their holder, or that it has found
 * abandoned. A Node gets its holder by a create or a conditional patch, so of two fleets that want
 * it only one succeeds. Safe for any thread.
 */
public final class NodeOwnership {
  private final HolderIdentity holder;

  public NodeOwnership(HolderIdentity holder) {
    this.holder = holder;
  }

  /** Who last held each Node that was found abandoned. */
  private final Map<String, HolderIdentity> abandoned = new ConcurrentHashMap<>();

  public HolderIdentity holder() {
    return holder;
  }

  /** Lets the fleet take these hollow Nodes over, or fails if a live process runs any of them. */
  public Future<Void> claim(ApiClient client, Collection<Node> existing) {
    return LeaseHolders.ofAnyNode(client, existing)
        .compose(
            live -> {
              if (!live.isEmpty()) {
                Map.Entry<String, HolderIdentity> first = live.entrySet().iterator().next();
                return failedFuture(taken(first.getKey(), first.getValue()));
              }
              existing.forEach(
                  node -> abandoned.put(node.getMetadata().getName(), LeaseHolders.holderOf(node)));
              return succeededFuture();
            });
  }

  /** Why the fleet may not run or delete this Node. */
  public Optional<CannotRun> refusal(Node node) {
    String name = node.getMetadata().getName();
    if (!HollowLabels.isHollow(node)) {
      return Optional.of(
          new CannotRun(
              "the node "
                  + name
                  + " exists and is not a hollow node: choose another --name-prefix"));
    }
    HolderIdentity other = LeaseHolders.holderOf(node);
    return other.equals(holder) || other.id().isEmpty() || other.equals(abandoned.get(name))
        ? Optional.empty()
        : Optional.of(taken(name, other));
  }

  @CanIgnoreReturnValue
  Node require(Node node) {
    refusal(node)
        .ifPresent(
            refusal -> {
              throw refusal;
            });
    return node;
  }

  private static CannotRun taken(String name, HolderIdentity other) {
    return new CannotRun(
        "the node "
            + name
            + " is run by "
            + other.describe()
            + ", which renews its Lease: stop that, or choose another --name-prefix; a run can use its nodes with --external-nodes");
  }
}
