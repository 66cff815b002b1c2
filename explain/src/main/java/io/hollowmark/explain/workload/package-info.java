/**
 * Internal. A workload's name and rollout status, for any kind. Waits and explain both use them.
 */
package io.hollowmark.explain.workload;
