package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.builtin.Lister;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.LimitRange;
import io.hollowmark.k8s.core.v1.LimitRangeItem;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.ResourceRequirements;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.quota.PodQuantities;
import io.hollowmark.runtime.loop.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * Gives new pods the default requests and limits of their namespace's LimitRanges, and holds pods
 * and claims to their bounds.
 */
public final class LimitRanger implements AdmissionPlugin {
  private final Lister<LimitRange> ranges;

  public LimitRanger(WatchCaches caches) {
    ranges = Lister.of(caches, Kinds.LIMIT_RANGE);
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return !ranges.isEmpty()
        && (request.is(Operation.CREATE, Kinds.POD)
            || (request.stores(Kinds.PERSISTENT_VOLUME_CLAIM)
                && (request.oldObject() == null
                    || !ObjectMetas.of(request.oldObject()).hasDeletionTimestamp())));
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    if (!(request.object() instanceof Pod sent)) {
      return succeededFuture(request.object());
    }
    Pod.Builder pod = sent.toBuilder();
    for (LimitRange range : ranges.list(request.namespace())) {
      ResourceRequirements.Builder defaults = ResourceRequirements.newBuilder();
      range.getSpec().getLimitsList().stream()
          .filter(item -> item.getType().equals("Container"))
          .forEach(
              item ->
                  defaults
                      .putAllRequests(item.getDefaultRequestMap())
                      .putAllLimits(item.getDefaultMap()));
      List<String> changes = new ArrayList<>();
      pod.getSpecBuilder()
          .getContainersBuilderList()
          .forEach(container -> fill(container, "container", defaults, changes));
      pod.getSpecBuilder()
          .getInitContainersBuilderList()
          .forEach(container -> fill(container, "init container", defaults, changes));
      if (!changes.isEmpty()) {
        pod.getMetadataBuilder()
            .putAnnotations(
                "kubernetes.io/limit-ranger",
                "LimitRanger plugin set: " + String.join("; ", changes));
      }
    }
    return succeededFuture(pod.build());
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    for (LimitRange range : ranges.list(request.namespace())) {
      List<String> errors = new ArrayList<>();
      for (LimitRangeItem item : range.getSpec().getLimitsList()) {
        if (request.object() instanceof Pod pod) {
          checkPod(item, pod.getSpec(), errors);
        } else if (item.getType().equals("PersistentVolumeClaim")) {
          checkClaim(item, (PersistentVolumeClaim) request.object(), errors);
        }
      }
      if (!errors.isEmpty()) {
        throw request.forbidden(StatusErrors.aggregate(errors));
      }
    }
    return succeededFuture();
  }

  private static void fill(
      Container.Builder container,
      String role,
      ResourceRequirements.Builder defaults,
      List<String> changes) {
    ResourceRequirements.Builder own = container.getResourcesBuilder();
    Map<String, Quantity> requests =
        new TreeMap<>(
            Maps.filterKeys(defaults.getRequestsMap(), name -> !own.containsRequests(name)));
    Map<String, Quantity> limits =
        new TreeMap<>(Maps.filterKeys(defaults.getLimitsMap(), name -> !own.containsLimits(name)));
    own.putAllRequests(requests).putAllLimits(limits);
    if (!requests.isEmpty()) {
      changes.add(
          String.join(", ", requests.keySet())
              + " request for "
              + role
              + " "
              + container.getName());
    }
    if (!limits.isEmpty()) {
      changes.add(
          String.join(", ", limits.keySet()) + " limit for " + role + " " + container.getName());
    }
  }

  private static void checkPod(LimitRangeItem item, PodSpec pod, List<String> errors) {
    if (item.getType().equals("Pod")) {
      new Usage(item, PodQuantities.requests(pod), PodQuantities.limits(pod), errors).check();
    } else if (item.getType().equals("Container")) {
      for (Container container :
          Iterables.concat(pod.getContainersList(), pod.getInitContainersList())) {
        new Usage(
                item,
                container.getResources().getRequestsMap(),
                container.getResources().getLimitsMap(),
                errors)
            .check();
      }
    }
  }

  /** Only a claim's request is the user's to choose, so both bounds apply to that. */
  private static void checkClaim(
      LimitRangeItem item, PersistentVolumeClaim claim, List<String> errors) {
    Usage usage =
        new Usage(item, claim.getSpec().getResources().getRequestsMap(), ImmutableMap.of(), errors);
    new TreeMap<>(item.getMinMap())
        .forEach((name, min) -> usage.checkBound(name, min, false, "request", "limit"));
    new TreeMap<>(item.getMaxMap())
        .forEach((name, max) -> usage.checkBound(name, max, true, "request", "limit"));
  }

  /** The requests and limits of a container, a pod or a claim, checked against one item. */
  private record Usage(
      LimitRangeItem item,
      Map<String, Quantity> requests,
      Map<String, Quantity> limits,
      List<String> errors) {
    void check() {
      new TreeMap<>(item.getMinMap())
          .forEach((name, min) -> checkBound(name, min, false, "request", "limit"));
      new TreeMap<>(item.getMaxMap())
          .forEach((name, max) -> checkBound(name, max, true, "limit", "request"));
      new TreeMap<>(item.getMaxLimitRequestRatioMap()).forEach(this::checkRatio);
    }

    void checkBound(String name, Quantity bound, boolean upper, String required, String optional) {
      String rule =
          "%s %s usage per %s is %s"
              .formatted(upper ? "maximum" : "minimum", name, item.getType(), bound.getString());
      for (String part : List.of(required, optional)) {
        Quantity amount = (part.equals("limit") ? limits : requests).get(name);
        if (amount == null && part.equals(required)) {
          errors.add(rule + ".  No " + part + " is specified");
          return;
        }
        if (amount != null && Quantities.compare(amount, bound) * (upper ? 1 : -1) > 0) {
          errors.add(rule + ", but " + part + " is " + amount.getString());
          return;
        }
      }
    }

    private void checkRatio(String name, Quantity most) {
      String rule =
          "%s max limit to request ratio per %s is %s, but "
              .formatted(name, item.getType(), most.getString());
      double request = (double) Quantities.millis(requests.getOrDefault(name, Quantities.ZERO));
      double limit = (double) Quantities.millis(limits.getOrDefault(name, Quantities.ZERO));
      if (request == 0) {
        errors.add(rule + "no request is specified or request is 0");
      } else if (limit == 0) {
        errors.add(rule + "no limit is specified or limit is 0");
      } else if (limit / request * 1000 > (double) Quantities.millis(most)) {
        errors.add(rule + String.format(Locale.ROOT, "provided ratio is %f", limit / request));
      }
    }
  }
}
