package io.hollowmark.scheduler;

import io.hollowmark.kube.client.RateLimit;
import io.hollowmark.kube.config.ClusterAccess;

/** How to run the scheduler. Ties between nodes are broken from the seed. */
public record SchedulerConfig(ClusterAccess access, RateLimit rate, long seed) {}
