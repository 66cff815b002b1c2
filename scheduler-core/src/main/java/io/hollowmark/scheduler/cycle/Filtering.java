package io.hollowmark.scheduler.cycle;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Sets;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.scheduler.profile.EnabledPlugin;
import io.hollowmark.scheduler.profile.Profile;
import io.hollowmark.scheduler.state.CachedNode;
import io.hollowmark.scheduler.state.SchedulerCache;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The pre-filters and filters of one attempt, and what they have said so far. */
public final class Filtering implements PostFilter.Rejections {
  private static final class Stage {
    final EnabledPlugin<Filter> plugin;
    final Filter.Check check;
    boolean rejected;

    Stage(EnabledPlugin<Filter> plugin, Filter.Check check) {
      this.plugin = plugin;
      this.check = check;
    }
  }

  private final SchedulerCache cluster;
  private final PodView pod;
  private final List<Stage> stages = new ArrayList<>();
  private final List<EnabledPlugin<?>> preFilterRejectors = new ArrayList<>();
  private final List<NodeView> rejectedNodes = new ArrayList<>();
  private final List<Verdict> rejections = new ArrayList<>();
  private Verdict preFilterVerdict = Verdict.PASS;
  private @Nullable String refusedBy;
  private @Nullable Set<String> candidates;
  private boolean inOrder;

  /** Runs the pre-filters, and prepares the filters. */
  public Filtering(SchedulerCache cluster, Profile profile, PodView pod) {
    this.cluster = cluster;
    this.pod = pod;
    for (EnabledPlugin<PreFilter> plugin : profile.preFilter()) {
      preFilter(plugin);
      if (refusedBy != null) {
        return;
      }
    }
    for (EnabledPlugin<Filter> plugin : profile.filter()) {
      plugin
          .call(filter -> filter.checkFor(pod))
          .ifPresent(
              check -> {
                stages.add(new Stage(plugin, check));
                inOrder |= plugin.call(filter -> check.dependsOnOrder());
              });
    }
  }

  /** The first rejection of the pod on this node, by a pre-filter or a filter. */
  public Verdict verdictOn(CachedNode node) {
    return preFilterVerdict.passed() ? check(node, node) : preFilterVerdict;
  }

  /** The nodes that the pre-filters have left. */
  List<CachedNode> candidates() {
    if (!preFilterVerdict.passed()) {
      return List.of();
    }
    if (candidates == null) {
      return cluster.nodes();
    }
    List<CachedNode> named = new ArrayList<>();
    candidates.forEach(name -> cluster.node(name).ifPresent(named::add));
    return named;
  }

  /** Filters a candidate, and remembers a rejection for the message. */
  boolean passes(CachedNode node) {
    Verdict verdict = check(node, node);
    if (!verdict.passed()) {
      rejectedNodes.add(node);
      rejections.add(verdict);
    }
    return verdict.passed();
  }

  boolean allows(CachedNode node) {
    return (candidates == null || candidates.contains(node.name())) && verdictOn(node).passed();
  }

  boolean inOrder() {
    return inOrder;
  }

  List<EnabledPlugin<?>> rejectors() {
    List<EnabledPlugin<?>> all = new ArrayList<>(preFilterRejectors);
    stages.stream().filter(stage -> stage.rejected).forEach(stage -> all.add(stage.plugin));
    return all;
  }

  /** Why no node passed, once every candidate has been filtered. */
  String message() {
    if (!preFilterVerdict.passed()) {
      return headline(String.join(", ", preFilterVerdict.reasons()));
    }
    Map<String, Integer> counts = new LinkedHashMap<>();
    rejections.forEach(
        verdict -> verdict.reasons().forEach(reason -> counts.merge(reason, 1, Integer::sum)));
    int leftOut = cluster.nodes().size() - rejections.size();
    if (leftOut > 0) {
      counts.put("node(s) didn't satisfy plugin(s) " + narrowers(), leftOut);
    }
    return describe(counts);
  }

  @Override
  public Optional<String> refusedBy() {
    return Optional.ofNullable(refusedBy);
  }

  @Override
  public Optional<String> nominatedNode() {
    return cluster.nomination(pod.uid()).map(NodeView::name);
  }

  @Override
  public List<NodeView> resolvable() {
    if (preFilterVerdict.code() == Verdict.Code.UNSCHEDULABLE) {
      return Collections.unmodifiableList(cluster.nodes());
    }
    return IntStream.range(0, rejections.size())
        .filter(i -> rejections.get(i).code() == Verdict.Code.UNSCHEDULABLE)
        .mapToObj(rejectedNodes::get)
        .toList();
  }

  @Override
  public Verdict recheck(NodeView node) {
    return refusedBy != null
        ? preFilterVerdict
        : check(cluster.node(node.name()).orElseThrow(), node);
  }

  @Override
  public String describe(Map<String, Integer> nodesByReason) {
    return headline(
        nodesByReason.entrySet().stream()
            .map(each -> each.getValue() + " " + each.getKey())
            .sorted()
            .collect(joining(", ")));
  }

  private String headline(String reasons) {
    return "0/" + cluster.nodes().size() + " nodes are available: " + reasons + ".";
  }

  private String narrowers() {
    return preFilterRejectors.stream()
        .map(EnabledPlugin::name)
        .sorted()
        .collect(joining(" ", "[", "]"));
  }

  private void preFilter(EnabledPlugin<PreFilter> plugin) {
    Verdict verdict = plugin.call(preFilter -> preFilter.preFilter(pod));
    if (!verdict.passed()) {
      preFilterRejectors.add(plugin);
      preFilterVerdict = verdict;
      refusedBy = verdict.code() == Verdict.Code.UNRESOLVABLE ? plugin.name() : null;
      return;
    }
    plugin
        .call(preFilter -> preFilter.candidates(pod))
        .ifPresent(
            names -> {
              preFilterRejectors.add(plugin);
              // Sorted, so that a plugin's choice of set cannot upset a seeded run.
              candidates =
                  new TreeSet<>(candidates == null ? names : Sets.intersection(names, candidates));
            });
  }

  /** A nominated pod may never come, so the pod must fit both with its rivals and without. */
  private Verdict check(CachedNode real, NodeView node) {
    if (!real.nominated().isEmpty()) {
      Verdict crowded = runStages(real.withRivalsOf(pod, node));
      if (!crowded.passed()) {
        return crowded;
      }
    }
    return runStages(node);
  }

  private Verdict runStages(NodeView node) {
    for (int i = 0; i < stages.size(); i++) {
      Stage stage = stages.get(i);
      try {
        Verdict verdict = stage.check.check(node);
        if (!verdict.passed()) {
          stage.rejected = true;
          return verdict;
        }
      } catch (Throwable thrown) {
        throw stage.plugin.failure(thrown);
      }
    }
    return Verdict.PASS;
  }
}
