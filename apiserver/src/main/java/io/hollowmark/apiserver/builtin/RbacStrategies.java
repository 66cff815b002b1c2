package io.hollowmark.apiserver.builtin;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.meta.v1.LabelSelector;
import io.hollowmark.k8s.rbac.v1.ClusterRole;
import io.hollowmark.k8s.rbac.v1.ClusterRoleBinding;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import io.hollowmark.k8s.rbac.v1.Role;
import io.hollowmark.k8s.rbac.v1.RoleBinding;
import io.hollowmark.k8s.rbac.v1.RoleRef;
import io.hollowmark.k8s.rbac.v1.Subject;
import io.hollowmark.kube.wire.Json;
import java.util.List;

/** Roles and their bindings. A binding keeps its role for life. */
final class RbacStrategies {
  private static final String GROUP = "rbac.authorization.k8s.io";

  static final Strategy<Role> ROLE =
      new Strategy<>() {
        @Override
        public void validate(Role role, FieldErrors errors) {
          validatePolicyRules(role.getRulesList(), true, errors);
        }
      };

  static final Strategy<ClusterRole> CLUSTER_ROLE =
      new Strategy<>() {
        @Override
        public void validate(ClusterRole role, FieldErrors errors) {
          validatePolicyRules(role.getRulesList(), false, errors);
          List<LabelSelector> selectors = role.getAggregationRule().getClusterRoleSelectorsList();
          if (role.hasAggregationRule() && selectors.isEmpty()) {
            errors
                .at("aggregationRule.clusterRoleSelectors")
                .required(
                    "at least one clusterRoleSelector required if aggregationRule is non-nil");
          }
          for (int i = 0; i < selectors.size(); i++) {
            AffinityValidation.selector(
                selectors.get(i), errors.at("aggregationRule.clusterRoleSelectors", i));
          }
        }
      };

  static final Strategy<RoleBinding> ROLE_BINDING =
      new Strategy<>() {
        @Override
        public RoleBinding defaults(RoleBinding binding) {
          RoleBinding.Builder out = binding.toBuilder();
          fill(out.getRoleRefBuilder(), out.getSubjectsBuilderList());
          return out.build();
        }

        @Override
        public void validate(RoleBinding binding, FieldErrors errors) {
          validateBinding(binding.getRoleRef(), binding.getSubjectsList(), true, errors);
        }

        @Override
        public void validateUpdate(RoleBinding before, RoleBinding after, FieldErrors errors) {
          validateSameRole(before.getRoleRef(), after.getRoleRef(), errors);
        }
      };

  static final Strategy<ClusterRoleBinding> CLUSTER_ROLE_BINDING =
      new Strategy<>() {
        @Override
        public ClusterRoleBinding defaults(ClusterRoleBinding binding) {
          ClusterRoleBinding.Builder out = binding.toBuilder();
          fill(out.getRoleRefBuilder(), out.getSubjectsBuilderList());
          return out.build();
        }

        @Override
        public void validate(ClusterRoleBinding binding, FieldErrors errors) {
          validateBinding(binding.getRoleRef(), binding.getSubjectsList(), false, errors);
        }

        @Override
        public void validateUpdate(
            ClusterRoleBinding before, ClusterRoleBinding after, FieldErrors errors) {
          validateSameRole(before.getRoleRef(), after.getRoleRef(), errors);
        }
      };

  private RbacStrategies() {}

  private static void fill(RoleRef.Builder role, List<Subject.Builder> subjects) {
    if (role.getApiGroup().isEmpty()) {
      role.setApiGroup(GROUP);
    }
    for (Subject.Builder subject : subjects) {
      if (subject.getApiGroup().isEmpty() && !subject.getKind().equals("ServiceAccount")) {
        subject.setApiGroup(GROUP);
      }
    }
  }

  private static void validatePolicyRules(
      List<PolicyRule> rules, boolean namespaced, FieldErrors errors) {
    for (int i = 0; i < rules.size(); i++) {
      PolicyRule rule = rules.get(i);
      FieldErrors own = errors.at("rules", i);
      if (rule.getVerbsCount() == 0) {
        own.at("verbs").required("verbs must contain at least one value");
      }
      if (rule.getNonResourceURLsCount() > 0) {
        JsonNode urls = Json.MAPPER.valueToTree(rule.getNonResourceURLsList());
        if (namespaced) {
          own.at("nonResourceURLs")
              .invalid(urls, "namespaced rules cannot apply to non-resource URLs");
        }
        if (rule.getApiGroupsCount() + rule.getResourcesCount() + rule.getResourceNamesCount()
            > 0) {
          own.at("nonResourceURLs")
              .invalid(urls, "rules cannot apply to both regular resources and non-resource URLs");
        }
        continue;
      }
      if (rule.getApiGroupsCount() == 0) {
        own.at("apiGroups").required("resource rules must supply at least one api group");
      }
      if (rule.getResourcesCount() == 0) {
        own.at("resources").required("resource rules must supply at least one resource");
      }
    }
  }

  private static void validateBinding(
      RoleRef role, List<Subject> subjects, boolean namespaced, FieldErrors errors) {
    errors.at("roleRef.apiGroup").oneOf(role.getApiGroup(), GROUP);
    errors
        .at("roleRef.kind")
        .oneOf(
            role.getKind(),
            namespaced ? new String[] {"Role", "ClusterRole"} : new String[] {"ClusterRole"});
    errors.at("roleRef.name").name(NameFormat.PATH_SEGMENT, role.getName());
    for (int i = 0; i < subjects.size(); i++) {
      Subject subject = subjects.get(i);
      FieldErrors own = errors.at("subjects", i);
      if (subject.getName().isEmpty()) {
        own.at("name").required("");
      }
      switch (subject.getKind()) {
        case "ServiceAccount" -> {
          own.at("apiGroup").oneOf(subject.getApiGroup(), "");
          if (!namespaced && subject.getNamespace().isEmpty()) {
            own.at("namespace").required("");
          }
        }
        case "User", "Group" -> own.at("apiGroup").oneOf(subject.getApiGroup(), GROUP);
        default -> own.at("kind").oneOf(subject.getKind(), "ServiceAccount", "User", "Group");
      }
    }
  }

  private static void validateSameRole(RoleRef before, RoleRef after, FieldErrors errors) {
    if (!before.getKind().equals(after.getKind()) || !before.getName().equals(after.getName())) {
      errors.at("roleRef").invalid(after, "cannot change roleRef");
    }
  }
}
