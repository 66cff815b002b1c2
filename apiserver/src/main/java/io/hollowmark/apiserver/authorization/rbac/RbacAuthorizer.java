package io.hollowmark.apiserver.authorization.rbac;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.authorization.Decision;
import io.hollowmark.apiserver.builtin.Lister;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.authorization.v1.SubjectRulesReviewStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.rbac.v1.ClusterRole;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import io.hollowmark.k8s.rbac.v1.Role;
import io.hollowmark.k8s.rbac.v1.RoleRef;
import io.hollowmark.k8s.rbac.v1.Subject;
import io.hollowmark.kube.object.Kinds;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Allows what the roles that are bound to a user allow. A change to either counts from the next
 * request on.
 */
public final class RbacAuthorizer implements Authorizer {
  private final Lister<Role> roles;
  private final Lister<ClusterRole> clusterRoles;
  private final Lister<Binding> bindings;
  private final Lister<Binding> clusterBindings;

  /**
   * All that a user is granted in one namespace.
   *
   * @param missing the bound roles that do not exist
   */
  public record EffectiveRules(List<PolicyRule> rules, List<RoleRef> missing) {
    List<String> errors() {
      return missing.stream()
          .map(
              role ->
                  "%s.%s \"%s\" not found"
                      .formatted(
                          Ascii.toLowerCase(role.getKind()), role.getApiGroup(), role.getName()))
          .toList();
    }
  }

  /** A RoleBinding or, without a namespace, a ClusterRoleBinding. */
  private record Binding(ObjectMeta metadata, RoleRef role, List<Subject> subjects) {
    @Nullable Subject subjectFor(User user) {
      for (Subject subject : subjects) {
        boolean applies =
            switch (subject.getKind()) {
              case "User" -> subject.getName().equals(user.name());
              case "Group" -> user.groups().contains(subject.getName());
              case "ServiceAccount" ->
                  user.name().endsWith(subject.getName())
                      && user.name()
                          .equals(
                              User.SERVICE_ACCOUNT_PREFIX
                                  + namespaceOf(subject)
                                  + ":"
                                  + subject.getName());
              default -> false;
            };
        if (applies) {
          return subject;
        }
      }
      return null;
    }

    String describe(Subject subject) {
      boolean global = metadata.getNamespace().isEmpty();
      return "%s \"%s\" of %s \"%s\" to %s \"%s\""
          .formatted(
              global ? "ClusterRoleBinding" : "RoleBinding",
              metadata.getName() + (global ? "" : "/" + metadata.getNamespace()),
              role.getKind(),
              role.getName(),
              subject.getKind(),
              subject.getName()
                  + (subject.getKind().equals("ServiceAccount") ? "/" + namespaceOf(subject) : ""));
    }

    private String namespaceOf(Subject account) {
      return account.getNamespace().isEmpty() ? metadata.getNamespace() : account.getNamespace();
    }
  }

  public RbacAuthorizer(WatchCaches caches) {
    roles = Lister.of(caches, Kinds.ROLE);
    clusterRoles = Lister.of(caches, Kinds.CLUSTER_ROLE);
    bindings =
        Lister.of(
            caches,
            Kinds.ROLE_BINDING,
            binding ->
                new Binding(
                    binding.getMetadata(), binding.getRoleRef(), binding.getSubjectsList()));
    clusterBindings =
        Lister.of(
            caches,
            Kinds.CLUSTER_ROLE_BINDING,
            binding ->
                new Binding(
                    binding.getMetadata(), binding.getRoleRef(), binding.getSubjectsList()));
  }

  @Override
  public Decision authorize(Attributes request) {
    for (Binding binding : bindingsIn(request.namespace())) {
      Subject subject = binding.subjectFor(request.user());
      if (subject != null
          && rulesOf(binding.role(), request.namespace()).orElse(List.of()).stream()
              .anyMatch(rule -> PolicyRules.allows(rule, request))) {
        return new Decision(true, "RBAC: allowed by " + binding.describe(subject));
      }
    }
    List<String> errors = effectiveRules(request.user(), request.namespace()).errors();
    return errors.isEmpty()
        ? Decision.NO_OPINION
        : Decision.noOpinion("RBAC: " + StatusErrors.aggregate(errors));
  }

  @Override
  public void listRules(User user, String namespace, SubjectRulesReviewStatus.Builder out) {
    EffectiveRules effective = effectiveRules(user, namespace);
    for (PolicyRule rule : effective.rules()) {
      if (rule.getResourcesCount() > 0) {
        out.addResourceRulesBuilder()
            .addAllVerbs(rule.getVerbsList())
            .addAllApiGroups(rule.getApiGroupsList())
            .addAllResources(rule.getResourcesList())
            .addAllResourceNames(rule.getResourceNamesList());
      }
      if (rule.getNonResourceURLsCount() > 0) {
        out.addNonResourceRulesBuilder()
            .addAllVerbs(rule.getVerbsList())
            .addAllNonResourceURLs(rule.getNonResourceURLsList());
      }
    }
    if (!effective.errors().isEmpty()) {
      out.setEvaluationError(StatusErrors.aggregate(effective.errors()));
    }
  }

  public EffectiveRules effectiveRules(User user, String namespace) {
    List<PolicyRule> rules = new ArrayList<>();
    List<RoleRef> missing = new ArrayList<>();
    for (Binding binding : bindingsIn(namespace)) {
      if (binding.subjectFor(user) != null) {
        RoleRef role = binding.role();
        rulesOf(role, namespace).ifPresentOrElse(rules::addAll, () -> missing.add(role));
      }
    }
    return new EffectiveRules(rules, missing);
  }

  /** Empty if there is no such role. */
  public Optional<List<PolicyRule>> rulesOf(RoleRef role, String namespace) {
    return role.getKind().equals("Role")
        ? Optional.ofNullable(roles.get(namespace, role.getName())).map(Role::getRulesList)
        : Optional.ofNullable(clusterRoles.get("", role.getName())).map(ClusterRole::getRulesList);
  }

  private Iterable<Binding> bindingsIn(String namespace) {
    return namespace.isEmpty()
        ? clusterBindings.list("")
        : Iterables.concat(clusterBindings.list(""), bindings.list(namespace));
  }
}
