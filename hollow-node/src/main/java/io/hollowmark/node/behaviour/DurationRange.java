package io.hollowmark.node.behaviour;

import com.google.common.base.Splitter;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.runtime.RandomStreams;
import java.time.Duration;
import java.util.List;

/** A duration, or a range to draw one from. */
record DurationRange(Duration least, Duration most) {
  static DurationRange of(Duration exact) {
    return new DurationRange(exact, exact);
  }

  /** Reads {@code 3s} or {@code 1s..5s}. */
  static DurationRange parse(String text) {
    List<String> ends = Splitter.on("..").limit(2).trimResults().splitToList(text);
    DurationRange span =
        new DurationRange(
            GoDuration.parse(ends.get(0)), GoDuration.parse(ends.get(ends.size() - 1)));
    if (span.least.compareTo(span.most) > 0) {
      throw new BadInput("the range " + text + " ends before it starts");
    }
    return span;
  }

  /** The same seed always draws the same. */
  Duration draw(long seed) {
    return least.plusNanos(RandomStreams.of(seed).nextLong(most.minus(least).toNanos() + 1));
  }
}
