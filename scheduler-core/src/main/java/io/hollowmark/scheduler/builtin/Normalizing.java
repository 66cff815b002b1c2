package io.hollowmark.scheduler.builtin;

import com.google.common.primitives.Longs;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Score;
import java.util.function.ToLongFunction;

/** Brings raw scores to between 0 and {@link Score#MAX}. */
final class Normalizing {
  private Normalizing() {}

  /** Each node's share of the highest value. */
  static Score.Scorer moreIsBetter(ToLongFunction<NodeView> value) {
    return shares(value, false);
  }

  static Score.Scorer lessIsBetter(ToLongFunction<NodeView> value) {
    return shares(value, true);
  }

  private static Score.Scorer shares(ToLongFunction<NodeView> value, boolean reversed) {
    return new Score.Scorer() {
      @Override
      public long score(NodeView node) {
        return value.applyAsLong(node);
      }

      @Override
      public void normalize(long[] scores) {
        long highest = Longs.max(scores);
        for (int i = 0; i < scores.length; i++) {
          long share = highest == 0 ? 0 : Score.MAX * scores[i] / highest;
          scores[i] = reversed ? Score.MAX - share : share;
        }
      }
    };
  }
}
