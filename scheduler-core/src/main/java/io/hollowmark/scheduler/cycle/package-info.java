/**
 * Internal. Choosing a node for one pod: filters, scores and post-filters. It does no I/O of its
 * own.
 */
package io.hollowmark.scheduler.cycle;
