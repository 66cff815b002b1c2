package io.hollowmark.node.kubelet;

import static io.hollowmark.runtime.Future.failedFuture;
import static io.hollowmark.runtime.Future.succeededFuture;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.guard.Liveness;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.object.Marks;
import io.hollowmark.runtime.CannotRun;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Holder;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Which Nodes a fleet may run: hollow ones that name it as their holder, or that it has found
 * abandoned. A Node gets its holder by a create or a conditional patch, so of two fleets that want
 * it only one succeeds. Safe for any thread.
 */
public final class Tenure {
  private final Holder holder;

  public Tenure(Holder holder) {
    this.holder = holder;
  }

  /** Who last held each Node that was found abandoned. */
  private final Map<String, Holder> abandoned = new ConcurrentHashMap<>();

  public Holder holder() {
    return holder;
  }

  /** Lets the fleet take these hollow Nodes over, or fails if a live process runs any of them. */
  public Future<Void> claim(ApiClient client, Collection<Node> existing) {
    return Liveness.ofAnyNode(client, existing)
        .compose(
            live -> {
              if (!live.isEmpty()) {
                Map.Entry<String, Holder> first = live.entrySet().iterator().next();
                return failedFuture(taken(first.getKey(), first.getValue()));
              }
              existing.forEach(
                  node -> abandoned.put(node.getMetadata().getName(), Liveness.holderOf(node)));
              return succeededFuture();
            });
  }

  /** Why the fleet may not run or delete this Node. */
  public Optional<CannotRun> refusal(Node node) {
    String name = node.getMetadata().getName();
    if (!Marks.hollow(node)) {
      return Optional.of(
          new CannotRun(
              "the node "
                  + name
                  + " exists and is not a hollow node: choose another --name-prefix"));
    }
    Holder other = Liveness.holderOf(node);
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

  private static CannotRun taken(String name, Holder other) {
    return new CannotRun(
        "the node "
            + name
            + " is run by "
            + other.describe()
            + ", which renews its Lease: stop that, or choose another --name-prefix; a run can use its nodes with --external-nodes");
  }
}
