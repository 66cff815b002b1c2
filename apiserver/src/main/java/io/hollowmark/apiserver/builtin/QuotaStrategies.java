package io.hollowmark.apiserver.builtin;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableSet;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.core.v1.LimitRange;
import io.hollowmark.k8s.core.v1.LimitRangeItem;
import io.hollowmark.k8s.core.v1.ResourceQuota;
import io.hollowmark.k8s.core.v1.ResourceQuotaSpec;
import io.hollowmark.k8s.core.v1.ScopedResourceSelectorRequirement;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.quota.QuotaUsage;
import io.hollowmark.kube.wire.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** LimitRanges and ResourceQuotas. */
final class QuotaStrategies {
  private static final Pattern STANDARD_NAME =
      Pattern.compile(
          "((requests|limits)\\.)?(cpu|memory|ephemeral-storage)|(requests\\.)?(storage|hugepages-.+)"
              + "|pods|services(\\.nodeports|\\.loadbalancers)?|configmaps|secrets|resourcequotas|replicationcontrollers|persistentvolumeclaims");
  private static final Pattern POD_NAME =
      Pattern.compile("pods|((requests|limits)\\.)?(cpu|memory)");
  private static final Set<String> PLAIN_SCOPES =
      ImmutableSet.of(
          "Terminating",
          "NotTerminating",
          "BestEffort",
          "NotBestEffort",
          "CrossNamespacePodAffinity");

  static final Strategy<LimitRange> LIMIT_RANGE =
      new Strategy<>() {
        @Override
        public LimitRange defaults(LimitRange range) {
          LimitRange.Builder out = range.toBuilder();
          for (LimitRangeItem.Builder item : out.getSpecBuilder().getLimitsBuilderList()) {
            if (item.getType().equals("Container")) {
              item.getMaxMap()
                  .forEach(
                      (name, max) -> item.putDefault(name, item.getDefaultOrDefault(name, max)));
              for (Map<String, Quantity> source : List.of(item.getDefaultMap(), item.getMinMap())) {
                source.forEach(
                    (name, amount) ->
                        item.putDefaultRequest(
                            name, item.getDefaultRequestOrDefault(name, amount)));
              }
            }
          }
          return out.build();
        }

        @Override
        public void validate(LimitRange range, FieldErrors errors) {
          Set<String> types = new LinkedHashSet<>();
          for (int i = 0; i < range.getSpec().getLimitsCount(); i++) {
            LimitRangeItem item = range.getSpec().getLimits(i);
            if (!types.add(item.getType())) {
              errors.at("spec.limits", i).at("type").duplicate(item.getType());
            }
            validateItem(item, errors.at("spec.limits", i));
          }
        }
      };

  static final Strategy<ResourceQuota> RESOURCE_QUOTA =
      new Strategy<>() {
        @Override
        public void validate(ResourceQuota quota, FieldErrors errors) {
          ResourceQuotaSpec spec = quota.getSpec();
          spec.getHardMap()
              .forEach(
                  (name, amount) -> {
                    FieldErrors own = errors.at("spec.hard[" + name + "]");
                    if (!name.contains("/") && !STANDARD_NAME.matcher(name).matches()) {
                      own.invalid(name, "must be a standard resource for quota");
                    }
                    if (Quantities.amount(amount).signum() < 0) {
                      own.invalid(amount, "must be greater than or equal to 0");
                    }
                  });
          validateScopes(spec.getScopesList(), spec, errors.at("spec.scopes"));
          List<ScopedResourceSelectorRequirement> selectors =
              spec.getScopeSelector().getMatchExpressionsList();
          FieldErrors own = errors.at("spec.scopeSelector.matchExpressions");
          validateScopes(
              selectors.stream().map(ScopedResourceSelectorRequirement::getScopeName).toList(),
              spec,
              own);
          for (ScopedResourceSelectorRequirement selector : selectors) {
            String operator = selector.getOperator();
            own.at("operator")
                .oneOf(
                    operator,
                    PLAIN_SCOPES.contains(selector.getScopeName())
                        ? new String[] {"Exists"}
                        : new String[] {"In", "NotIn", "Exists", "DoesNotExist"});
            if (operator.endsWith("In") && selector.getValuesCount() == 0) {
              own.at("values")
                  .required(
                      "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector");
            }
          }
        }

        @Override
        public void validateUpdate(ResourceQuota before, ResourceQuota after, FieldErrors errors) {
          errors
              .at("spec.scopes")
              .immutable(
                  new TreeSet<>(before.getSpec().getScopesList()),
                  new TreeSet<>(after.getSpec().getScopesList()));
        }
      };

  private QuotaStrategies() {}

  private static void validateScopes(
      List<String> scopes, ResourceQuotaSpec spec, FieldErrors errors) {
    JsonNode shown = Json.MAPPER.valueToTree(scopes);
    for (String scope : scopes) {
      if (!PLAIN_SCOPES.contains(scope)
          && !scope.equals("PriorityClass")
          && !scope.equals("VolumeAttributesClass")) {
        errors.invalid(shown, "unsupported scope");
      } else if (spec.getHardMap().keySet().stream()
          .anyMatch(name -> STANDARD_NAME.matcher(name).matches() && !applies(scope, name))) {
        errors.invalid(shown, "unsupported scope applied to resource");
      }
      if (scopes.contains("Not" + scope)) {
        errors.invalid(shown, "conflicting scopes");
      }
    }
  }

  private static boolean applies(String scope, String name) {
    return switch (scope) {
      case "BestEffort" -> name.equals("pods");
      case "VolumeAttributesClass" -> QuotaUsage.tracks(Kinds.PERSISTENT_VOLUME_CLAIM, name);
      default -> POD_NAME.matcher(name).matches();
    };
  }

  private static void validateItem(LimitRangeItem item, FieldErrors errors) {
    if (!item.getType().contains("/")
        && !ImmutableSet.of("Pod", "Container", "PersistentVolumeClaim").contains(item.getType())) {
      errors.at("type").invalid(item.getType(), "must be a standard limit type or fully qualified");
    }
    if (item.getType().equals("Pod") && item.getDefaultCount() > 0) {
      errors.at("default").forbidden("may not be specified when `type` is 'Pod'");
    }
    if (item.getType().equals("Pod") && item.getDefaultRequestCount() > 0) {
      errors.at("defaultRequest").forbidden("may not be specified when `type` is 'Pod'");
    }
    if (item.getType().equals("PersistentVolumeClaim")
        && !item.containsMin("storage")
        && !item.containsMax("storage")) {
      errors
          .at("limits")
          .required(
              "either minimum or maximum storage value is required, but neither was provided");
    }
    requireOrder(item.getMinMap(), "min", item.getMaxMap(), "max", "min", errors);
    requireOrder(
        item.getMinMap(),
        "min",
        item.getDefaultRequestMap(),
        "default request",
        "defaultRequest",
        errors);
    requireOrder(
        item.getDefaultRequestMap(),
        "default request",
        item.getMaxMap(),
        "max",
        "defaultRequest",
        errors);
    requireOrder(
        item.getDefaultRequestMap(),
        "default request",
        item.getDefaultMap(),
        "default limit",
        "defaultRequest",
        errors);
    requireOrder(item.getMinMap(), "min", item.getDefaultMap(), "default", "default", errors);
    requireOrder(item.getDefaultMap(), "default", item.getMaxMap(), "max", "default", errors);
    item.getMaxLimitRequestRatioMap()
        .forEach(
            (name, ratio) -> {
              FieldErrors own = errors.at("maxLimitRequestRatio[" + name + "]");
              if (Quantities.millis(ratio) < 1000) {
                own.invalid(ratio, "ratio " + ratio.getString() + " is less than 1");
              }
              if (item.containsMin(name) && item.containsMax(name)) {
                double widest =
                    Quantities.amount(item.getMaxOrThrow(name)).doubleValue()
                        / Quantities.amount(item.getMinOrThrow(name)).doubleValue();
                if (Quantities.amount(ratio).doubleValue() > widest) {
                  own.invalid(
                      ratio,
                      String.format(
                          Locale.ROOT,
                          "ratio %s is greater than max/min = %f",
                          ratio.getString(),
                          widest));
                }
              }
            });
  }

  private static void requireOrder(
      Map<String, Quantity> lower,
      String lowerName,
      Map<String, Quantity> upper,
      String upperName,
      String field,
      FieldErrors errors) {
    lower.forEach(
        (name, low) -> {
          Quantity high = upper.get(name);
          if (high != null && Quantities.compare(low, high) > 0) {
            errors
                .at(field + "[" + name + "]")
                .invalid(
                    upperName.equals("default request") ? high : low,
                    "%s value %s is greater than %s value %s"
                        .formatted(lowerName, low.getString(), upperName, high.getString()));
          }
        });
  }
}
