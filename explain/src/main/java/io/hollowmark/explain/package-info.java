/**
 * Internal. Pure functions from a snapshot of a cluster to the reasons why its workloads are
 * stalled.
 */
package io.hollowmark.explain;
