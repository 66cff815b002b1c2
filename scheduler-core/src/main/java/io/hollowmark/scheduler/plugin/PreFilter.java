package io.hollowmark.scheduler.plugin;

import java.util.Optional;
import java.util.Set;

/** Runs once for each attempt, before any node is looked at. */
public interface PreFilter extends Plugin {
  /** A rejection here holds for every node. */
  Verdict preFilter(PodView pod);

  /** The names of the only nodes worth filtering, or empty for all. */
  default Optional<Set<String>> candidates(PodView pod) {
    return Optional.empty();
  }
}
