package io.hollowmark.node;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.hollowmark.client.Query;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.ObjectMetas;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * How one {@code hollow nodes} process is keeping up. It is written to a ConfigMap, so that a run
 * can judge nodes that it does not host.
 *
 * @param started when the process began to report, which tells a restart
 * @param time when this was written, on the shard's clock
 * @param lagP99 how late its timers ran since the previous report
 * @param lateLeases since it started
 */
public record ShardReport(
    Shard shard,
    int nodes,
    Instant started,
    Instant time,
    Duration lagP99,
    Duration lagMax,
    long lateLeases) {
  public static final String NAMESPACE = "kube-system";
  public static final Duration PERIOD = Duration.ofSeconds(10);
  private static final String LABEL = "hollowmark.io/shard";

  /** Selects the reports of all shards. */
  public static final Query ALL = Query.in(NAMESPACE).withLabels(LABEL);

  public static String name(int shard) {
    return "hollowmark-shard-" + shard;
  }

  /**
   * Reads what {@link #toConfigMap} wrote.
   *
   * @throws BadInput if the ConfigMap is not such a report
   */
  public static ShardReport parse(ConfigMap map) {
    UnaryOperator<String> field = key -> map.getDataOrDefault(key, "");
    try {
      return new ShardReport(
          Shard.parse(field.apply("shard") + "/" + field.apply("shards")),
          Integer.parseInt(field.apply("nodes")),
          Instant.parse(field.apply("started")),
          Instant.parse(field.apply("time")),
          Duration.ofMillis(Long.parseLong(field.apply("lagP99Millis"))),
          Duration.ofMillis(Long.parseLong(field.apply("lagMaxMillis"))),
          Long.parseLong(field.apply("lateLeases")));
    } catch (BadInput | NumberFormatException | DateTimeException e) {
      throw new BadInput(
          "the ConfigMap " + ObjectMetas.key(map) + " is not a shard's report: " + e.getMessage(),
          e);
    }
  }

  public ConfigMap toConfigMap() {
    Map<String, Object> data =
        ImmutableMap.of(
            "shard",
            shard.index(),
            "shards",
            shard.count(),
            "nodes",
            nodes,
            "started",
            started,
            "time",
            time,
            "lagP99Millis",
            lagP99.toMillis(),
            "lagMaxMillis",
            lagMax.toMillis(),
            "lateLeases",
            lateLeases);
    return ConfigMap.newBuilder()
        .setMetadata(
            ObjectMetas.named(NAMESPACE, name(shard.index())).toBuilder()
                .putLabels(LABEL, Integer.toString(shard.index())))
        .putAllData(Maps.transformValues(data, String::valueOf))
        .build();
  }
}
