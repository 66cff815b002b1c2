package io.hollowmark.scheduler;

import io.hollowmark.kube.yaml.Value;
import java.util.Optional;

/** What a {@code KubeSchedulerConfiguration} says. */
public record SchedulerSettings(Optional<Value> source) {
  public static final SchedulerSettings DEFAULT = new SchedulerSettings(Optional.empty());

  public static SchedulerSettings read(Value file) {
    return new SchedulerSettings(file.optional());
  }
}
