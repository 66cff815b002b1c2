package io.hollowmark.scheduler.plugin;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs when no node passed the filters, until one plugin nominates a node or stops the search. */
public interface PostFilter extends Plugin {
  Remedy postFilter(PodView pod, Rejections rejections);

  /** How the attempt failed. */
  interface Rejections {
    /** The pre-filter plugin that found the pod unresolvable, if one did. */
    Optional<String> refusedBy();

    /** The node that is already nominated for the pod. */
    Optional<String> nominatedNode();

    /** The nodes on which evicting pods could help. */
    List<NodeView> resolvable();

    /** Runs this attempt's filters on a supposed node. */
    Verdict recheck(NodeView node);

    /** Words a count of nodes by reason: {@code 0/3 nodes are available: 3 Insufficient cpu.} */
    String describe(Map<String, Integer> nodesByReason);
  }

  /** What the plugin has done. A message goes at the end of the pod's condition. */
  sealed interface Remedy {}

  /** Room is being made on this node, and is kept from pods of no higher priority. */
  record Nominate(String node) implements Remedy {}

  /** Nothing; the next plugin has its turn. */
  record NoRemedy(String message, boolean dropNomination) implements Remedy {}

  /** Nothing, and no later plugin is asked. */
  record Stop(String message) implements Remedy {}
}
