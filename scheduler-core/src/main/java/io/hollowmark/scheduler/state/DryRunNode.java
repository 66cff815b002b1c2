package io.hollowmark.scheduler.state;

import com.google.common.collect.ImmutableList;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** A node as it would be with other pods. */
record DryRunNode(
    NodeView real,
    List<PodView> pods,
    List<PodView> added,
    List<PodView> removed,
    Amounts requested,
    Amounts scoringRequested)
    implements NodeView {
  static DryRunNode of(NodeView real) {
    return new DryRunNode(
        real, real.pods(), List.of(), List.of(), real.requested(), real.scoringRequested());
  }

  @Override
  public String name() {
    return real.name();
  }

  @Override
  public Map<String, String> labels() {
    return real.labels();
  }

  @Override
  public Node node() {
    return real.node();
  }

  @Override
  public NodeSpec spec() {
    return real.spec();
  }

  @Override
  public int podCount() {
    return pods.size();
  }

  @Override
  public Amounts allocatable() {
    return real.allocatable();
  }

  @Override
  public NodeView with(PodView pod) {
    List<PodView> one = List.of(pod);
    boolean back = removed.contains(pod);
    return new DryRunNode(
        real,
        plus(pods, one),
        back ? added : plus(added, one),
        minus(removed, one),
        requested.plus(pod.requests()),
        scoringRequested.plus(pod.scoringRequests()));
  }

  @Override
  public NodeView without(List<PodView> gone) {
    Amounts left = requested;
    Amounts scoringLeft = scoringRequested;
    for (PodView pod : gone) {
      left = left.minus(pod.requests());
      scoringLeft = scoringLeft.minus(pod.scoringRequests());
    }
    return new DryRunNode(
        real,
        minus(pods, gone),
        minus(added, gone),
        plus(removed, minus(gone, added)),
        left,
        scoringLeft);
  }

  private static List<PodView> plus(List<PodView> some, List<PodView> more) {
    return ImmutableList.<PodView>builderWithExpectedSize(some.size() + more.size())
        .addAll(some)
        .addAll(more)
        .build();
  }

  private static List<PodView> minus(List<PodView> some, List<PodView> fewer) {
    List<PodView> rest = new ArrayList<>(some);
    rest.removeAll(fewer);
    return Collections.unmodifiableList(rest);
  }
}
