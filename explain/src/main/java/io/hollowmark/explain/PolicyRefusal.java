package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.k8s.admissionregistration.v1.Validation;
import io.hollowmark.k8s.core.v1.LimitRange;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Goes from the API server's refusal of a pod to the policy object behind it. */
final class PolicyRefusal {
  static final String DENIED = "admission-denied";
  static final String LIMIT_RANGE = "limit-range";
  private static final String ENFORCE = "pod-security.kubernetes.io/enforce";

  @FunctionalInterface
  private interface Reader {
    Optional<Cause> read(MatchResult said, String refusal, Workload workload);
  }

  private final IndexedSnapshot cluster;
  private final Map<Pattern, Reader> readers = new LinkedHashMap<>();

  PolicyRefusal(IndexedSnapshot cluster) {
    this.cluster = cluster;
    Supplier<Webhooks> webhooks = Suppliers.memoize(() -> new Webhooks(cluster));
    // A webhook or policy may say anything, so those come first.
    on(
        "admission webhook \"([^\"]+)\" denied",
        (said, refusal, workload) -> Optional.of(webhooks.get().denied(said.group(1))));
    on(
        "failed calling webhook \"([^\"]+)\"",
        (said, refusal, workload) -> webhooks.get().failed(said.group(1), refusal, workload));
    on(
        "ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')?",
        (said, refusal, workload) -> Optional.of(policy(said, refusal)));
    on(
        "failed quota: ([^:\\s]+): must specify (.+)",
        (said, refusal, workload) -> Optional.of(demand(said, workload)));
    on(
        "violates PodSecurity \"(\\w+):[^\"]*\": (.+)",
        (said, refusal, workload) -> podSecurity(said, workload));
    on(
        "(\\S+) (?:usage|max limit to request ratio) per (Container|Pod|PersistentVolumeClaim)",
        (said, refusal, workload) ->
            Optional.of(limitRange(said.group(1), said.group(2), workload)));
    // The template was valid, so a request above the limit means that the limit is a default.
    on(
        "must be less than or equal to (\\S+) limit",
        (said, refusal, workload) -> Optional.of(limitRange(said.group(1), "Container", workload)));
  }

  /** Empty if the objects show that the refusal no longer holds. */
  Optional<Cause> explain(String refusal, Workload workload, Cause otherwise) {
    String symptom = "So its pods are refused. " + refusal;
    for (Map.Entry<Pattern, Reader> reader : readers.entrySet()) {
      Matcher said = reader.getKey().matcher(refusal);
      if (said.find()) {
        return reader
            .getValue()
            .read(said, refusal, workload)
            .map(cause -> cause.leadingTo(symptom));
      }
    }
    return Quotas.exceeded(refusal)
        ? Quotas.explain(refusal, workload, cluster).map(cause -> cause.leadingTo(symptom))
        : Optional.of(otherwise);
  }

  private void on(String pattern, Reader reader) {
    readers.put(Pattern.compile(pattern), reader);
  }

  private static Cause demand(MatchResult said, Workload workload) {
    return new Cause(
        Quotas.NEEDS_REQUESTS,
        "The ResourceQuota "
            + ObjectMetas.key(workload.ref().namespace(), said.group(1))
            + " counts resources that the containers do not state.",
        "Set " + said.group(2) + ". Or add a LimitRange with defaults for them to the namespace.");
  }

  private Cause policy(MatchResult said, String refusal) {
    cluster.consult(Kinds.VALIDATING_ADMISSION_POLICY);
    List<Validation> rules =
        cluster
            .snapshot()
            .find(Kinds.VALIDATING_ADMISSION_POLICY, "", said.group(1))
            .map(policy -> policy.getSpec().getValidationsList())
            .orElse(List.of());
    String broken =
        rules.stream()
            .filter(
                rule ->
                    rules.size() == 1
                        || refusal.contains(
                            (rule.getMessage().isEmpty() ? rule.getExpression() : rule.getMessage())
                                .strip()))
            .findFirst()
            .map(rule -> " It demands: " + rule.getExpression().strip())
            .orElse("");
    return new Cause(
        DENIED,
        "The ValidatingAdmissionPolicy " + said.group(1) + " denies its pods." + broken,
        "Change the template as the policy "
            + said.group(1)
            + " demands"
            + (said.group(2) == null
                ? "."
                : ", or leave these pods out of the matchResources of its binding "
                    + said.group(2)
                    + "."));
  }

  private Optional<Cause> podSecurity(MatchResult said, Workload workload) {
    String namespace = workload.ref().namespace();
    String level = said.group(1);
    cluster.consult(Kinds.NAMESPACE);
    Optional<String> label =
        cluster
            .snapshot()
            .find(Kinds.NAMESPACE, "", namespace)
            .map(each -> each.getMetadata().getLabelsOrDefault(ENFORCE, ""));
    if (label
        .filter(
            now ->
                now.equals("privileged") || (now.equals("baseline") && level.equals("restricted")))
        .isPresent()) {
      return Optional.empty();
    }
    return Optional.of(
        new Cause(
            "pod-security",
            "The namespace "
                + namespace
                + (label.filter(String::isEmpty).isPresent()
                    ? " has no label " + ENFORCE + ", and got the level "
                    : " has the label " + ENFORCE + "=")
                + level
                + ", which forbids: "
                + said.group(2),
            "Change those fields in the template. If it needs them, run it in a namespace of its own with "
                + ENFORCE
                + "="
                + (level.equals("restricted") ? "baseline or privileged" : "privileged")
                + "; that label on "
                + namespace
                + " would lift the checks for all its pods."));
  }

  private Cause limitRange(String word, String type, Workload workload) {
    String resource = CharMatcher.is('[').trimLeadingFrom(word);
    cluster.consult(Kinds.LIMIT_RANGE);
    List<String> names = new ArrayList<>();
    List<String> bounds = new ArrayList<>();
    for (LimitRange range : cluster.in(Kinds.LIMIT_RANGE, workload.ref().namespace())) {
      String sets =
          range.getSpec().getLimitsList().stream()
              .filter(item -> item.getType().equals(type))
              .flatMap(
                  item ->
                      ImmutableMap.of(
                          "min",
                          item.getMinMap(),
                          "max",
                          item.getMaxMap(),
                          "default limit",
                          item.getDefaultMap(),
                          "maxLimitRequestRatio",
                          item.getMaxLimitRequestRatioMap())
                          .entrySet()
                          .stream())
              .flatMap(
                  bound ->
                      Stream.ofNullable(bound.getValue().get(resource))
                          .map(amount -> bound.getKey() + " " + amount.getString()))
              .collect(joining(", "));
      if (!sets.isEmpty()) {
        names.add(ObjectMetas.key(range));
        bounds.add(
            "The LimitRange %s bounds %s for each %s: %s."
                .formatted(ObjectMetas.key(range), resource, type, sets));
      }
    }
    return new Cause(
        LIMIT_RANGE,
        bounds.isEmpty()
            ? "A LimitRange of its namespace bounds " + resource + "."
            : String.join(" ", bounds),
        "State a request and a limit for "
            + resource
            + " within those bounds, or change the "
            + ("LimitRange " + String.join(" and ", names)).strip()
            + ".");
  }
}
