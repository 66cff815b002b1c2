package io.hollowmark.scheduler.builtin;

import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Verdict;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Refuses pods with resource claims, which this scheduler cannot allocate. For other pods it adds
 * upstream's words to the message.
 */
final class DynamicResources implements PreFilter, PostFilter {
  static final String NAME = "DynamicResources";
  private static final Verdict UNSUPPORTED =
      Verdict.unresolvable(
          "pod has resource claims, and this scheduler does not support dynamic resource allocation");

  DynamicResources(Value arguments) {
    PluginArguments.allow(arguments, NAME, "filterTimeout");
    Value timeout = arguments.get("filterTimeout");
    if (timeout.present() && !timeout.duration().equals(Duration.ofSeconds(10))) {
      throw timeout.error("filterTimeout is not supported, since no claim is allocated; remove it");
    }
  }

  @Override
  public Verdict preFilter(PodView pod) {
    return pod.spec().getResourceClaimsCount() > 0 ? UNSUPPORTED : Verdict.PASS;
  }

  /**
   * When an earlier pre-filter has refused the pod, upstream's plugin finds no state of its own,
   * and says so.
   */
  @Override
  public Remedy postFilter(PodView pod, Rejections rejections) {
    return rejections
        .refusedBy()
        .<Remedy>map(plugin -> new Stop(plugin.equals(NAME) ? "" : "not found"))
        .orElse(new NoRemedy("no new claims to deallocate", false));
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return QueueingHints.NOBODY;
  }
}
