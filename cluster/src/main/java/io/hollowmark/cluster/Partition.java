package io.hollowmark.cluster;

import io.hollowmark.client.config.ClusterAccess;

/** One API server of a cluster, reached directly. */
public record Partition(String name, ClusterAccess access) {}
