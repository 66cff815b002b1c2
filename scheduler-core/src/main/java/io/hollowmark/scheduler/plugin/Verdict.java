package io.hollowmark.scheduler.plugin;

import java.util.List;

/**
 * A plugin's answer about a pod. Its reasons are counted over the nodes and shown to the user, so
 * they should not name a node.
 */
public record Verdict(Code code, List<String> reasons) {
  public static final Verdict PASS = new Verdict(Code.PASS, List.of());

  /** Whether the pod may go on and, if not, whether preemption could change that. */
  public enum Code {
    PASS,
    UNSCHEDULABLE,
    UNRESOLVABLE
  }

  public Verdict {
    reasons = List.copyOf(reasons);
  }

  /** No, but evicting pods could help. */
  public static Verdict unschedulable(String reason) {
    return new Verdict(Code.UNSCHEDULABLE, List.of(reason));
  }

  /** No, whatever is evicted. */
  public static Verdict unresolvable(String reason) {
    return new Verdict(Code.UNRESOLVABLE, List.of(reason));
  }

  public boolean passed() {
    return code == Code.PASS;
  }
}
