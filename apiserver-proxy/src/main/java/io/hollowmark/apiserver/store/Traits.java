package io.hollowmark.apiserver.store;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import java.util.Map;

/**
 * What selectors read of an object without decoding it. Objects with equal labels or fields share
 * one map.
 */
public record Traits(Map<String, String> labels, Map<String, String> fields) {
  private static final Interner<Map<String, String>> SHARED = Interners.newWeakInterner();
  public static final Traits NONE = new Traits(Map.of(), Map.of());

  /** Reuses what it can of an earlier version's traits. */
  public Traits changedTo(Map<String, String> newLabels, Map<String, String> newFields) {
    boolean sameLabels = labels.equals(newLabels);
    boolean sameFields = fields.equals(newFields);
    return sameLabels && sameFields
        ? this
        : new Traits(
            sameLabels ? labels : SHARED.intern(Map.copyOf(newLabels)),
            sameFields ? fields : SHARED.intern(Map.copyOf(newFields)));
  }
}
