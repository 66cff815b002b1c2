package io.hollowmark.controllers.job;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;

/** A set of completion indexes, as a Job's status spells it: {@code 1,3-5}. */
final class CompletionIndexes {
  private CompletionIndexes() {}

  static BitSet parse(String text) {
    BitSet indexes = new BitSet();
    for (String run : Splitter.on(',').omitEmptyStrings().split(text)) {
      List<String> ends = Splitter.on('-').splitToList(run);
      indexes.set(Integer.parseInt(ends.get(0)), Integer.parseInt(Iterables.getLast(ends)) + 1);
    }
    return indexes;
  }

  static String format(BitSet indexes) {
    StringJoiner text = new StringJoiner(",");
    for (int from = indexes.nextSetBit(0);
        from >= 0;
        from = indexes.nextSetBit(indexes.nextClearBit(from))) {
      int to = indexes.nextClearBit(from) - 1;
      text.add(from == to ? Integer.toString(from) : from + (to == from + 1 ? "," : "-") + to);
    }
    return text.toString();
  }
}
