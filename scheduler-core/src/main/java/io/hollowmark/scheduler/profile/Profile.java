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
    List<Enabled<PreEnqueue>> preEnqueue,
    Enabled<QueueSort> queueSort,
    List<Enabled<PreFilter>> preFilter,
    List<Enabled<Filter>> filter,
    List<Enabled<PostFilter>> postFilter,
    List<Enabled<Score>> score,
    List<Enabled<Reserve>> reserve,
    List<Enabled<Permit>> permit,
    List<Enabled<PreBind>> preBind,
    List<Enabled<Bind>> bind,
    List<Enabled<Observer>> observers) {}
