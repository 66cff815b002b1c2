package io.hollowmark.scheduler.profile;

import io.hollowmark.scheduler.plugin.Bind;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.Permit;
import io.hollowmark.scheduler.plugin.Plugin;
import io.hollowmark.scheduler.plugin.PostFilter;
import io.hollowmark.scheduler.plugin.PreBind;
import io.hollowmark.scheduler.plugin.PreEnqueue;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.QueueSort;
import io.hollowmark.scheduler.plugin.Reserve;
import io.hollowmark.scheduler.plugin.Score;

/** A place where plugins run, with its key in a profile. */
enum ExtensionPoint {
  PRE_ENQUEUE("preEnqueue", PreEnqueue.class),
  QUEUE_SORT("queueSort", QueueSort.class),
  PRE_FILTER("preFilter", PreFilter.class),
  FILTER("filter", Filter.class),
  POST_FILTER("postFilter", PostFilter.class),
  PRE_SCORE("preScore", Score.class),
  SCORE("score", Score.class),
  RESERVE("reserve", Reserve.class),
  PERMIT("permit", Permit.class),
  PRE_BIND("preBind", PreBind.class),
  BIND("bind", Bind.class);

  final String key;
  final Class<? extends Plugin> type;

  ExtensionPoint(String key, Class<? extends Plugin> type) {
    this.key = key;
    this.type = type;
  }

  /**
   * Whether a file may enable the plugin here. Upstream splits a filter's preparation off as its
   * pre-filter, and its own bookkeeping as reserve.
   */
  boolean accepts(Plugin plugin) {
    return type.isInstance(plugin)
        || (this == PRE_FILTER && plugin instanceof Filter)
        || (this == RESERVE && plugin instanceof Observer);
  }
}
