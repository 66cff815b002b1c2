package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.stream.Collectors.joining;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.registry.ObjectLifecycle;
import io.hollowmark.apiserver.registry.Registry;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.ResourceQuota;
import io.hollowmark.k8s.core.v1.ResourceQuotaStatus;
import io.hollowmark.k8s.core.v1.ResourceRequirements;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.quota.QuotaUsage;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Refuses a write that would exceed a quota, and charges any other to the quota's status. It goes
 * by that status, so a quota binds once its controller has seen it. The controller also gives back
 * what is no longer used.
 */
public final class ResourceQuotaAdmission implements AdmissionPlugin {
  private static final Resource<ResourceQuota> QUOTAS = BuiltIn.of(Kinds.RESOURCE_QUOTA);

  /** Under a quota on one of these, every container must state it. */
  private static final List<String> MUST_BE_STATED =
      List.of("cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory");

  private final WatchCache quotas;
  private final Registry registry;
  private final Loop loop;

  /**
   * The last charge that is under way in each namespace. They take turns, so that none writes in
   * vain.
   */
  private final Map<String, Future<Void>> charging = new LinkedHashMap<>();

  private record Charge(Entry stored, ResourceQuota next) {}

  public ResourceQuotaAdmission(WatchCaches caches, Registry registry, Loop loop) {
    this.quotas = caches.of(QUOTAS.storageName());
    this.registry = registry;
    this.loop = loop;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return quotas.size() > 0
        && request.stores(request.kind())
        && request.kind().namespaced()
        && !request.internal();
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    String namespace = request.namespace();
    Future<Void> earlier = charging.get(namespace);
    Future<Void> mine =
        (earlier == null ? Future.<Void>succeededFuture() : loop.adopt(earlier))
            .transform(turn -> charge(request, new LinkedHashSet<>()));
    charging.put(namespace, mine);
    return mine.onComplete(done -> charging.remove(namespace, mine));
  }

  /**
   * Checks all quotas before it writes any, and starts over for those that another server changed
   * meanwhile.
   */
  private Future<Void> charge(AdmissionRequest request, Set<String> charged) {
    List<Charge> charges = new ArrayList<>();
    Map<Entry, ResourceQuota> binding = new LinkedHashMap<>();
    for (Entry entry : quotas.select(SelectionPredicate.in(request.namespace()))) {
      ResourceQuota quota = QUOTAS.read(entry);
      if (!charged.contains(entry.key())
          && !limitedNames(request, quota).isEmpty()
          && QuotaUsage.inScope(quota.getSpec(), request.object())
          && mayUseMore(request, quota)) {
        requireStated(request, quota);
        binding.put(entry, quota);
      }
    }
    binding.forEach(
        (entry, quota) -> {
          SortedMap<String, Quantity> requested = requested(request, quota);
          if (!requested.isEmpty()) {
            charges.add(new Charge(entry, withUsage(request, quota, requested)));
          }
        });
    if (request.options().dryRun()) {
      return succeededFuture();
    }
    return Future.all(
            charges.stream()
                .map(
                    charge ->
                        registry
                            .commit(
                                QUOTAS,
                                charge.stored(),
                                new ObjectLifecycle.Next<>(charge.next(), false),
                                false)
                            .onSuccess(
                                stored -> stored.ifPresent(entry -> charged.add(entry.key()))))
                .toList())
        .compose(
            written ->
                charges.stream().allMatch(charge -> charged.contains(charge.stored().key()))
                    ? succeededFuture()
                    : charge(request, charged));
  }

  private static List<String> limitedNames(AdmissionRequest request, ResourceQuota quota) {
    return quota.getStatus().getHardMap().keySet().stream()
        .filter(name -> QuotaUsage.tracks(request.kind(), name))
        .sorted()
        .toList();
  }

  /**
   * An update uses more only if a Service or a claim grows, or if the object moves into the quota's
   * scope.
   */
  private static boolean mayUseMore(AdmissionRequest request, ResourceQuota quota) {
    return request.oldObject() == null
        || request.object() instanceof Service
        || request.object() instanceof PersistentVolumeClaim
        || !QuotaUsage.inScope(quota.getSpec(), request.oldObject());
  }

  private static void requireStated(AdmissionRequest request, ResourceQuota quota) {
    String name = quota.getMetadata().getName();
    List<String> limited = limitedNames(request, quota);
    if (request.object() instanceof Pod pod
        && pod.getSpec().getResources().getSerializedSize() == 0) {
      String missing =
          MUST_BE_STATED.stream()
              .filter(limited::contains)
              .flatMap(
                  resource -> {
                    String containers =
                        Stream.concat(
                                pod.getSpec().getContainersList().stream(),
                                pod.getSpec().getInitContainersList().stream())
                            .filter(container -> !states(container.getResources(), resource))
                            .map(Container::getName)
                            .sorted()
                            .collect(joining(","));
                    return containers.isEmpty()
                        ? Stream.empty()
                        : Stream.of(resource + " for: " + containers);
                  })
              .collect(joining("; "));
      if (!missing.isEmpty()) {
        throw request.forbidden("failed quota: " + name + ": must specify " + missing);
      }
    }
    if (!quota.getStatus().getUsedMap().keySet().containsAll(limited)) {
      throw request.forbidden(
          "status unknown for quota: " + name + ", resources: " + String.join(",", limited));
    }
  }

  private static boolean states(ResourceRequirements resources, String quotaName) {
    String resource = quotaName.substring(quotaName.indexOf('.') + 1);
    return quotaName.startsWith("limits.")
        ? resources.containsLimits(resource)
        : resources.containsRequests(resource);
  }

  /** What the write adds to the quota's limited resources. */
  private SortedMap<String, Quantity> requested(AdmissionRequest request, ResourceQuota quota) {
    SortedMap<String, Quantity> more =
        new TreeMap<>(QuotaUsage.of(request.kind(), request.object(), loop.now()));
    Message old = request.oldObject();
    if (old != null && QuotaUsage.inScope(quota.getSpec(), old)) {
      QuotaUsage.of(request.kind(), old, loop.now())
          .forEach(
              (name, before) ->
                  more.computeIfPresent(name, (unused, after) -> Quantities.minus(after, before)));
    }
    more.entrySet()
        .removeIf(
            each ->
                !quota.getStatus().containsHard(each.getKey())
                    || Quantities.amount(each.getValue()).signum() <= 0);
    return more;
  }

  private static ResourceQuota withUsage(
      AdmissionRequest request, ResourceQuota quota, SortedMap<String, Quantity> requested) {
    ResourceQuotaStatus before = quota.getStatus();
    ResourceQuotaStatus.Builder after = before.toBuilder();
    requested.forEach(
        (name, amount) ->
            after.putUsed(
                name, Quantities.plus(before.getUsedOrDefault(name, Quantities.ZERO), amount)));
    List<String> exceeded =
        requested.keySet().stream()
            .filter(
                name ->
                    Quantities.compare(after.getUsedOrThrow(name), before.getHardOrThrow(name)) > 0)
            .toList();
    if (!exceeded.isEmpty()) {
      throw request.forbidden(
          "exceeded quota: %s, requested: %s, used: %s, limited: %s"
              .formatted(
                  quota.getMetadata().getName(),
                  listed(exceeded, requested),
                  listed(exceeded, before.getUsedMap()),
                  listed(exceeded, before.getHardMap())));
    }
    return quota.toBuilder().setStatus(after).build();
  }

  private static String listed(List<String> names, Map<String, Quantity> amounts) {
    return names.stream()
        .map(name -> name + "=" + amounts.getOrDefault(name, Quantities.ZERO).getString())
        .collect(joining(","));
  }
}
