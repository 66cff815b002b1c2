package io.hollowmark.cluster;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeStatus;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.NodeHealth;
import io.hollowmark.kube.placement.Taints;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node is created with the not-ready taint, and takes pods only once the controllers have lifted
 * it. kube-controller-manager may do that many seconds after the node is Ready.
 */
public final class UsableNodes {
  private static final Duration POLL = Duration.ofMillis(100);

  private UsableNodes() {}

  /**
   * Blocks until so many of the chosen nodes are usable, or their number has not grown for {@code
   * patience}.
   *
   * @return in the latter case, how far they came
   */
  public static Optional<String> await(
      ApiClient client, Predicate<Node> chosen, int count, Duration patience) {
    Loop loop = client.loop();
    InformerFactory informers = new InformerFactory(client, RandomStreams.of(0));
    AtomicInteger usableNow = new AtomicInteger();
    Promise<Void> enough = Promise.promise();
    Predicate<@Nullable Node> counts =
        node -> node != null && chosen.test(node) && NodeHealth.usable(node);
    informers
        .add(Kinds.NODE, Query.ALL, UsableNodes::essentials)
        .listen(
            (before, after) -> {
              if (usableNow.addAndGet(Boolean.compare(counts.test(after), counts.test(before)))
                  >= count) {
                enough.tryComplete();
              }
            });
    try {
      loop.await(informers::start);
      long most = -1;
      long grew = loop.nanos();
      while (true) {
        // The time comes first: on a sped-up clock, the patience can pass between the two.
        long now = loop.nanos();
        long usable = usableNow.get();
        if (usable >= count) {
          return Optional.empty();
        }
        if (usable > most) {
          most = usable;
          grew = loop.nanos();
        } else if (now - grew > patience.toNanos()) {
          return Optional.of(
              "only %d of %d nodes are Ready and free of the taint %s"
                  .formatted(usable, count, Taints.NOT_READY));
        }
        loop.await(
            () ->
                enough.future().isComplete()
                    ? loop.sleep(POLL)
                    : Future.any(loop.sleep(POLL), enough.future()));
      }
    } finally {
      loop.run(informers::stop);
    }
  }

  private static Node essentials(Node node) {
    return InformerFactory.withoutManagedFields(node).toBuilder()
        .setStatus(NodeStatus.newBuilder().addAllConditions(node.getStatus().getConditionsList()))
        .build();
  }
}
