package io.hollowmark.scenario.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.node.Shard;
import io.hollowmark.node.ShardReport;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ShardLogTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  private final ShardLog log = new ShardLog();

  @Test
  void shardsThatReportInTimeGiveNoComplaintAboutLeasesThatWereLateBeforeTheRun() {
    for (int second = 0; second <= 60; second += 10) {
      hear(0, second, 7);
      hear(1, second, 0);
    }

    assertThat(log.complaints(nanos(65))).isEmpty();
  }

  @Test
  void missingShardAndSilentShardAreBothNamed() {
    hear(0, 0, 0);
    hear(0, 50, 0);

    assertThat(log.complaints(nanos(51)))
        .satisfiesExactly(
            first -> assertThat(first).startsWith("Shard 0/2 wrote no report for 50"),
            second -> assertThat(second).startsWith("Shard 1/2 has written no report"));
  }

  @Test
  void lateLeaseDuringTheRunIsAComplaint() {
    hear(0, 0, 0);
    hear(1, 0, 3);
    hear(1, 10, 5);

    assertThat(log.complaints(nanos(11)))
        .singleElement()
        .asString()
        .contains("Shard 1/2 fell behind", "2 late Leases");
  }

  private void hear(int shard, int second, long late) {
    Instant now = START.plusSeconds(second);
    log.heard(
        new ShardReport(new Shard(shard, 2), 10, START, now, Duration.ZERO, Duration.ZERO, late)
            .toConfigMap(),
        now,
        nanos(second));
  }

  private static long nanos(int seconds) {
    return Duration.ofSeconds(seconds).toNanos();
  }
}
