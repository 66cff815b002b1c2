package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.placement.NodeFit;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Verdict;
import java.util.Optional;

/** Keeps a pod that names its node off all others. */
final class NodeName implements Filter {
  private static final Verdict OTHER_NODE =
      Verdict.unresolvable("node(s) didn't match the requested node name");

  @Override
  public Optional<Check> checkFor(PodView pod) {
    PodSpec spec = pod.spec();
    return spec.getNodeName().isEmpty()
        ? Optional.empty()
        : Optional.of(node -> NodeFit.matchesName(spec, node.name()) ? Verdict.PASS : OTHER_NODE);
  }
}
