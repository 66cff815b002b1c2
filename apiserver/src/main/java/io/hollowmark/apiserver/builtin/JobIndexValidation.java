package io.hollowmark.apiserver.builtin;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.k8s.batch.v1.JobSpec;
import io.hollowmark.k8s.batch.v1.SuccessPolicyRule;
import java.util.List;
import java.util.Optional;

/** Checks the fields of a Job that speak of its indexes. */
final class JobIndexValidation {
  private static final String NEEDS_INDEXES = "requires indexed completion mode";

  private JobIndexValidation() {}

  static void validate(JobSpec spec, FieldErrors errors) {
    boolean indexed = spec.getCompletionMode().equals("Indexed");
    errors.at("backoffLimitPerIndex").notNegative(spec.getBackoffLimitPerIndex());
    errors.at("maxFailedIndexes").notNegative(spec.getMaxFailedIndexes());
    if (spec.hasBackoffLimitPerIndex() && !indexed) {
      errors.at("backoffLimitPerIndex").invalid(spec.getBackoffLimitPerIndex(), NEEDS_INDEXES);
    }
    if (spec.hasMaxFailedIndexes() && !spec.hasBackoffLimitPerIndex()) {
      errors.at("backoffLimitPerIndex").required("when maxFailedIndexes is specified");
    }
    if (spec.getMaxFailedIndexes() > spec.getCompletions()) {
      errors
          .at("maxFailedIndexes")
          .invalid(spec.getMaxFailedIndexes(), "must be less than or equal to completions");
    }
    if (spec.hasSuccessPolicy() && !indexed) {
      errors.at("successPolicy").invalid(spec.getSuccessPolicy(), NEEDS_INDEXES);
    } else if (spec.hasSuccessPolicy() && spec.getSuccessPolicy().getRulesCount() == 0) {
      errors
          .at("successPolicy.rules")
          .required("at least one rules must be specified when the successPolicy is specified");
    }
    for (int i = 0; indexed && i < spec.getSuccessPolicy().getRulesCount(); i++) {
      SuccessPolicyRule rule = spec.getSuccessPolicy().getRules(i);
      FieldErrors at = errors.at("successPolicy.rules", i);
      if (!rule.hasSucceededCount() && !rule.hasSucceededIndexes()) {
        at.required("at least one of succeededCount or succeededIndexes must be specified");
      }
      problemWith(rule.getSucceededIndexes(), spec.getCompletions())
          .ifPresent(
              problem ->
                  at.at("succeededIndexes")
                      .invalid(
                          rule.getSucceededIndexes(),
                          "error parsing succeededIndexes: " + problem));
      at.at("succeededCount").notNegative(rule.getSucceededCount());
      if (rule.getSucceededCount() > spec.getCompletions()) {
        at.at("succeededCount")
            .invalid(
                rule.getSucceededCount(),
                "must be less than or equal to "
                    + spec.getCompletions()
                    + " (the number of specified completions)");
      }
    }
  }

  private static Optional<String> problemWith(String indexes, int completions) {
    int previous = -1;
    for (String run :
        indexes.isEmpty() ? List.<String>of() : Splitter.on(',').splitToList(indexes)) {
      List<String> ends = Splitter.on('-').splitToList(run);
      if (ends.size() > 2) {
        return Optional.of(
            "the fragment \""
                + run
                + "\" violates the requirement that an index interval can have at most two parts separated by '-'");
      }
      for (String end : ends) {
        Integer index = Ints.tryParse(end);
        if (index == null) {
          return Optional.of("cannot convert string to integer for index: \"" + end + "\"");
        }
        if (index >= completions) {
          return Optional.of("too large index: \"" + end + "\"");
        }
        if (index <= previous) {
          return Optional.of("non-increasing order, previous: " + previous + ", current: " + index);
        }
        previous = index;
      }
    }
    return Optional.empty();
  }
}
