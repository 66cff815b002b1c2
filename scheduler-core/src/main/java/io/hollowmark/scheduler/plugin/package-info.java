/**
 * The scheduler's plugin API: what an outside plugin implements, and all that it can see and do.
 *
 * <p>A {@link io.hollowmark.scheduler.plugin.PluginFactory} makes a {@link
 * io.hollowmark.scheduler.plugin.Plugin}, which implements one interface for each extension point
 * that it serves. A pod meets them in this order: {@code PreEnqueue}, {@code QueueSort}, {@code
 * PreFilter}, {@code Filter}, {@code PostFilter} if no node is left, {@code Score}, {@code
 * Reserve}, {@code Permit}, {@code PreBind} and {@code Bind}.
 *
 * <p>This package and the types in its signatures stay compatible from release to release. The
 * views, the handle and what they return are for plugins to use, not to implement, and may gain
 * methods.
 */
package io.hollowmark.scheduler.plugin;
