package io.hollowmark.explain;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.protobuf.Message;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.core.v1.ResourceQuota;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.Amounts;
import io.hollowmark.kube.quota.QuotaUsage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Charges the workloads of a proposed change to their namespaces' quotas, one after another. */
final class QuotaLedger {
  private static final Pattern DEMANDED = Pattern.compile("(requests\\.|limits\\.)?(cpu|memory)");

  private record Account(ResourceQuota quota, Map<String, Quantity> used) {}

  private final ListMultimap<String, Account> accounts = ArrayListMultimap.create();
  private final Instant now;

  QuotaLedger(Snapshot snapshot, Collection<Message> applied) {
    now = snapshot.now();
    Map<String, ResourceQuota> quotas = new LinkedHashMap<>();
    Iterables.concat(
            snapshot.all(Kinds.RESOURCE_QUOTA), Iterables.filter(applied, ResourceQuota.class))
        .forEach(quota -> quotas.put(ObjectMetas.key(quota), quota));
    ListMultimap<String, Pod> pods =
        Multimaps.index(snapshot.all(Kinds.POD), pod -> pod.getMetadata().getNamespace());
    for (ResourceQuota quota : quotas.values()) {
      String namespace = quota.getMetadata().getNamespace();
      Map<String, Quantity> used = usage(quota, pods.get(namespace).stream());
      used.putAll(quota.getStatus().getUsedMap());
      accounts.put(namespace, new Account(quota, used));
    }
  }

  /** Replaces the old pods by so many new ones, or says why a quota would refuse that. */
  Optional<Cause> charge(
      PodDemands pod, int replicas, List<Pod> old, Optional<UpdateStrategy> strategy) {
    boolean surges =
        old.size() >= replicas && strategy.filter(each -> each.maxUnavailable() == 0).isPresent();
    List<Runnable> charges = new ArrayList<>();
    for (Account account : accounts.get(pod.owner().namespace())) {
      ResourceQuota quota = account.quota();
      String title = "ResourceQuota " + ObjectMetas.key(quota);
      Map<String, Quantity> needs = usage(quota, Stream.of(pod.pod()));
      Map<String, Quantity> freed = usage(quota, old.stream());
      for (Map.Entry<String, Quantity> hard :
          new TreeMap<>(quota.getSpec().getHardMap()).entrySet()) {
        String name = hard.getKey();
        if (!needs.isEmpty() && !states(pod.spec(), name)) {
          return Optional.of(
              new Cause(
                  Quotas.NEEDS_REQUESTS,
                  "The " + title + " counts " + name + ", which a container does not state.",
                  "Give every container " + name + ", or add a LimitRange with a default for it."));
        }
        Quantity each = needs.getOrDefault(name, Quantities.ZERO);
        Quantity used = account.used().getOrDefault(name, Quantities.ZERO);
        Quantity others = Quantities.minus(used, freed.getOrDefault(name, Quantities.ZERO));
        Quantity end = Quantities.plus(others, Quantities.times(each, replicas));
        charges.add(() -> account.used().put(name, end));
        if (Quantities.amount(each).signum() == 0) {
          continue;
        }
        // A surge needs the most room at its first pod or at its last.
        Quantity peak =
            !surges
                ? end
                : Collections.max(
                    List.of(
                        Quantities.plus(used, each),
                        Quantities.plus(
                            end,
                            usage(quota, old.stream().limit(1))
                                .getOrDefault(name, Quantities.ZERO))),
                    Quantities::compare);
        if (Quantities.compare(peak, hard.getValue()) > 0) {
          String sum =
              "The %s allows %s %s. Others use %s, and %s at %s each would make that %s."
                  .formatted(
                      title,
                      hard.getValue().getString(),
                      name,
                      others.getString(),
                      Humanize.count(replicas, "pod"),
                      each.getString(),
                      end.getString());
          String raise = "the " + title + " to " + name + "=" + peak.getString();
          return Optional.of(
              Quantities.compare(end, hard.getValue()) > 0
                  ? new Cause(Quotas.FULL, sum, "Raise " + raise + ", or ask for less.")
                  : new Cause(
                      SurgeBlocked.CAUSE,
                      sum
                          + " A surge pod has no room beside the old pods, and maxUnavailable comes to 0.",
                      SurgeBlocked.ADVICE + " Or raise " + raise + "."));
        }
      }
    }
    charges.forEach(Runnable::run);
    return Optional.empty();
  }

  /** A quota on CPU or memory admits only pods whose containers all state theirs. */
  private static boolean states(PodSpec pod, String name) {
    Matcher demanded = DEMANDED.matcher(name);
    return !demanded.matches()
        || pod.hasResources()
        || Containers.specs(pod)
            .map(Container::getResources)
            .allMatch(
                resources ->
                    name.startsWith("limits.")
                        ? resources.containsLimits(demanded.group(2))
                        : resources.containsRequests(demanded.group(2)));
  }

  private Map<String, Quantity> usage(ResourceQuota quota, Stream<Pod> pods) {
    return Quotas.usage(
        pods.filter(pod -> QuotaUsage.inScope(quota.getSpec(), withQosClass(pod))), now);
  }

  /** Scopes tell only BestEffort from the rest. */
  private static Pod withQosClass(Pod pod) {
    Amounts requests = Amounts.requestedBy(pod.getSpec().toBuilder().clearOverhead().build());
    return pod.toBuilder()
        .setStatus(
            PodStatus.newBuilder()
                .setQosClass(
                    requests.milliCpu() == 0 && requests.memory() == 0
                        ? "BestEffort"
                        : "Burstable"))
        .build();
  }
}
