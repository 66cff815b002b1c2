package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Answers to {@link Plugin#helpedBy} that several plugins give. */
final class QueueingHints {
  static final Optional<Predicate<PodView>> NOBODY = Optional.empty();
  static final Optional<Predicate<PodView>> EVERYBODY = Optional.of(pod -> true);

  private QueueingHints() {}

  /**
   * For a filter that looks only at the Node: the pods that a node now lets in, and did not before.
   */
  static Optional<Predicate<PodView>> newlyAllowed(
      Change change, BiPredicate<PodSpec, Node> allows) {
    return change instanceof Change.NodeChanged changed
        ? Optional.of(
            pod ->
                allows.test(pod.spec(), changed.node().node())
                    && changed.before().filter(before -> allows.test(pod.spec(), before)).isEmpty())
        : NOBODY;
  }

  /** Whether a node has joined, left or been relabelled. */
  static boolean topologyChanged(Change change) {
    return change instanceof Change.NodeRemoved
        || (change instanceof Change.NodeChanged changed
            && changed
                .before()
                .filter(
                    before -> before.getMetadata().getLabelsMap().equals(changed.node().labels()))
                .isEmpty());
  }

  static boolean about(Change change, Kind<?> kind) {
    return change instanceof Change.ObjectChanged object && object.kind().equals(kind);
  }
}
