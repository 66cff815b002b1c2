package io.hollowmark.scale.cluster;

import io.hollowmark.kube.config.ClusterAccess;

/** One API server of a cluster, reached directly. */
public record Partition(String name, ClusterAccess access) {}
