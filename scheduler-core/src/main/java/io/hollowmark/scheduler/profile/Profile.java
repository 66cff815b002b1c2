package io.hollowmark.scheduler.profile;

import io.hollowmark.scheduler.plugin.Bind;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.Permit;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.PreBind;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.QueueSort;
import io.hollowmark.scheduler.plugin.Reserve;
import io.hollowmark.scheduler.plugin.Score;
import java.util.List;

/**
 * The plugins that serve one scheduler name, in the order in which they run.
 *
 * @param percentageOfNodesToScore 0 lets the cluster's size decide
 */
public record Profile(
    String name,
    int percentageOfNodesToScore,
    List<EnabledPlugin<PreEnqueue>> preEnqueue,
    EnabledPlugin<QueueSort> queueSort,
    List<EnabledPlugin<PreFilter>> preFilter,
    List<EnabledPlugin<Filter>> filter,
    List<EnabledPlugin<PostFilter>> postFilter,
    List<EnabledPlugin<Score>> score,
    List<EnabledPlugin<Reserve>> reserve,
    List<EnabledPlugin<Permit>> permit,
    List<EnabledPlugin<PreBind>> preBind,
    List<EnabledPlugin<Bind>> bind,
    List<EnabledPlugin<Observer>> observers) {}
