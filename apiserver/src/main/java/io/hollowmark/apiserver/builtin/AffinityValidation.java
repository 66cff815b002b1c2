package io.hollowmark.apiserver.builtin;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.k8s.core.v1.Affinity;
import io.hollowmark.k8s.core.v1.NodeAffinity;
import io.hollowmark.k8s.core.v1.NodeSelector;
import io.hollowmark.k8s.core.v1.NodeSelectorRequirement;
import io.hollowmark.k8s.core.v1.NodeSelectorTerm;
import io.hollowmark.k8s.core.v1.PodAffinity;
import io.hollowmark.k8s.core.v1.PodAffinityTerm;
import io.hollowmark.k8s.core.v1.PodAntiAffinity;
import io.hollowmark.k8s.core.v1.PreferredSchedulingTerm;
import io.hollowmark.k8s.core.v1.WeightedPodAffinityTerm;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.k8s.meta.v1.LabelSelectorRequirement;
import java.util.List;

/** Refuses selectors and affinities that could not be evaluated. */
final class AffinityValidation {
  private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
  private static final String PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

  private AffinityValidation() {}

  /** Returns whether the selector can be evaluated. */
  @CanIgnoreReturnValue
  static boolean selector(LabelSelector selector, FieldErrors errors) {
    errors.at("matchLabels").labels(selector.getMatchLabelsMap());
    boolean usable = true;
    for (int i = 0; i < selector.getMatchExpressionsCount(); i++) {
      LabelSelectorRequirement each = selector.getMatchExpressions(i);
      usable &=
          requirement(
              each.getKey(),
              each.getOperator(),
              each.getValuesCount(),
              errors.at("matchExpressions", i));
    }
    return usable;
  }

  static void affinity(Affinity affinity, FieldErrors errors) {
    NodeAffinity node = affinity.getNodeAffinity();
    NodeSelector required = node.getRequiredDuringSchedulingIgnoredDuringExecution();
    FieldErrors terms = errors.at("nodeAffinity").at(REQUIRED).at("nodeSelectorTerms");
    if (node.hasRequiredDuringSchedulingIgnoredDuringExecution()
        && required.getNodeSelectorTermsCount() == 0) {
      terms.required("must have at least one node selector term");
    }
    for (int i = 0; i < required.getNodeSelectorTermsCount(); i++) {
      term(required.getNodeSelectorTerms(i), terms.at(i));
    }
    for (int i = 0; i < node.getPreferredDuringSchedulingIgnoredDuringExecutionCount(); i++) {
      PreferredSchedulingTerm preferred =
          node.getPreferredDuringSchedulingIgnoredDuringExecution(i);
      FieldErrors here = errors.at("nodeAffinity").at(PREFERRED, i);
      weight(preferred.getWeight(), here);
      term(preferred.getPreference(), here.at("preference"));
    }
    PodAffinity near = affinity.getPodAffinity();
    PodAntiAffinity apart = affinity.getPodAntiAffinity();
    terms(
        near.getRequiredDuringSchedulingIgnoredDuringExecutionList(),
        near.getPreferredDuringSchedulingIgnoredDuringExecutionList(),
        errors.at("podAffinity"));
    terms(
        apart.getRequiredDuringSchedulingIgnoredDuringExecutionList(),
        apart.getPreferredDuringSchedulingIgnoredDuringExecutionList(),
        errors.at("podAntiAffinity"));
  }

  private static void terms(
      List<PodAffinityTerm> required, List<WeightedPodAffinityTerm> preferred, FieldErrors errors) {
    for (int i = 0; i < required.size(); i++) {
      term(required.get(i), errors.at(REQUIRED, i));
    }
    for (int i = 0; i < preferred.size(); i++) {
      weight(preferred.get(i).getWeight(), errors.at(PREFERRED, i));
      term(preferred.get(i).getPodAffinityTerm(), errors.at(PREFERRED, i).at("podAffinityTerm"));
    }
  }

  private static void term(PodAffinityTerm term, FieldErrors errors) {
    selector(term.getLabelSelector(), errors.at("labelSelector"));
    selector(term.getNamespaceSelector(), errors.at("namespaceSelector"));
    errors.at("topologyKey").name(NameFormat.QUALIFIED, term.getTopologyKey());
  }

  private static void term(NodeSelectorTerm term, FieldErrors errors) {
    for (int i = 0; i < term.getMatchExpressionsCount(); i++) {
      NodeSelectorRequirement each = term.getMatchExpressions(i);
      FieldErrors here = errors.at("matchExpressions", i);
      if (!each.getOperator().equals("Gt") && !each.getOperator().equals("Lt")) {
        requirement(each.getKey(), each.getOperator(), each.getValuesCount(), here);
      } else if (each.getValuesCount() != 1) {
        here.at("values")
            .required("must be specified single value when `operator` is 'Lt' or 'Gt'");
      }
    }
    for (int i = 0; i < term.getMatchFieldsCount(); i++) {
      NodeSelectorRequirement each = term.getMatchFields(i);
      requirement(
          each.getKey(), each.getOperator(), each.getValuesCount(), errors.at("matchFields", i));
    }
  }

  private static void weight(int weight, FieldErrors errors) {
    if (weight < 1 || weight > 100) {
      errors.at("weight").invalid(weight, "must be in the range 1-100");
    }
  }

  @CanIgnoreReturnValue
  private static boolean requirement(String key, String operator, int values, FieldErrors errors) {
    errors.at("key").syntax(NameFormat.QUALIFIED, key);
    switch (operator) {
      case "In", "NotIn" -> {
        if (values == 0) {
          errors.at("values").required("must be specified when `operator` is 'In' or 'NotIn'");
        }
      }
      case "Exists", "DoesNotExist" -> {
        if (values > 0) {
          errors
              .at("values")
              .forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
        }
      }
      default -> {
        errors.at("operator").invalid(operator, "not a valid selector operator");
        return false;
      }
    }
    return true;
  }
}
