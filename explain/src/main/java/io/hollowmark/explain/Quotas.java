package io.hollowmark.explain;

import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.ResourceQuota;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.quota.QuotaUsage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A ResourceQuota refuses a workload's pods. */
final class Quotas {
  static final String FULL = "quota-full";
  static final String NEEDS_REQUESTS = "quota-needs-requests";
  private static final Pattern EXCEEDED =
      Pattern.compile(
          "exceeded quota: ([^,\\s]+), requested: (\\S+), used: (\\S+), limited: ([^\\s\\]]+)");
  private static final Pattern AMOUNT =
      Pattern.compile("([\\w./-]+)=(\\d{1,18}(?:\\.\\d{1,9})?(?:[KMGTPE]i|[numkMGTPE])?)");

  private Quotas() {}

  static boolean exceeded(String refusal) {
    return EXCEEDED.matcher(refusal).find();
  }

  /** For a refusal that is {@link #exceeded}. Empty if the quota has room by now, or soon will. */
  static Optional<Cause> explain(String refusal, Workload workload, IndexedSnapshot cluster) {
    MatchResult said = EXCEEDED.matcher(refusal).results().findFirst().orElseThrow();
    String namespace = workload.ref().namespace();
    Map<String, Quantity> used = amounts(said.group(3));
    Map<String, Quantity> hard = amounts(said.group(4));
    Optional<ResourceQuota> quota =
        cluster.snapshot().find(Kinds.RESOURCE_QUOTA, namespace, said.group(1));
    if (cluster.consult(Kinds.RESOURCE_QUOTA) && quota.isEmpty()) {
      return Optional.empty();
    }
    quota.ifPresent(
        now -> {
          used.putAll(now.getStatus().getUsedMap());
          hard.clear();
          hard.putAll(now.getSpec().getHardMap());
        });
    List<Pod> old =
        workload.active().stream().filter(new PodRevisions(workload, cluster)::outdated).toList();
    Map<String, Quantity> freed = usage(old.stream(), cluster.now());
    List<String> sums = new ArrayList<>();
    List<String> forOne = new ArrayList<>();
    List<String> forAll = new ArrayList<>();
    amounts(said.group(2))
        .forEach(
            (name, each) -> {
              Quantity taken = used.getOrDefault(name, Quantities.ZERO);
              Quantity limit = hard.get(name);
              if (limit == null || Quantities.compare(Quantities.plus(taken, each), limit) <= 0) {
                return;
              }
              sums.add(
                  "%s of its %s %s are used, and the next pod needs %s"
                      .formatted(taken.getString(), limit.getString(), name, each.getString()));
              Quantity end =
                  Quantities.minus(
                      Quantities.plus(taken, Quantities.times(each, workload.behind())),
                      freed.getOrDefault(name, Quantities.ZERO));
              forOne.add(
                  name
                      + "="
                      + Quantities.plus(Quantities.compare(end, taken) > 0 ? end : taken, each)
                          .getString());
              if (Quantities.compare(end, limit) > 0) {
                forAll.add(name + "=" + end.getString());
              }
            });
    boolean fitsInTheEnd = forAll.isEmpty();
    if (sums.isEmpty() || (fitsInTheEnd && cluster.makingWay(workload))) {
      return Optional.empty();
    }
    String name = "ResourceQuota " + ObjectMetas.key(namespace, said.group(1));
    String evidence = "The " + name + " is full: " + String.join("; ", sums) + ".";
    boolean surges = !old.isEmpty() && SurgeBlocked.keepsOldPods(workload);
    String raise =
        "the " + name + " to " + String.join(", ", fitsInTheEnd || surges ? forOne : forAll);
    return Optional.of(
        fitsInTheEnd && surges
            ? new Cause(
                SurgeBlocked.CAUSE,
                evidence + " " + SurgeBlocked.chain(workload),
                SurgeBlocked.ADVICE + " Or raise " + raise + ".")
            : new Cause(FULL, evidence, "Raise " + raise + ", or free that much of it."));
  }

  /** What these pods count for together. */
  static Map<String, Quantity> usage(Stream<Pod> pods, Instant now) {
    Map<String, Quantity> sum = new TreeMap<>();
    pods.forEach(
        pod ->
            QuotaUsage.of(Kinds.POD, pod, now)
                .forEach((name, amount) -> sum.merge(name, amount, Quantities::plus)));
    return sum;
  }

  private static Map<String, Quantity> amounts(String list) {
    Map<String, Quantity> amounts = new TreeMap<>();
    AMOUNT
        .matcher(list)
        .results()
        .forEach(pair -> amounts.put(pair.group(1), Quantities.parse(pair.group(2))));
    return amounts;
  }
}
