package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.stream.Collectors.joining;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.authorization.rbac.DefaultRoles;
import io.hollowmark.apiserver.authorization.rbac.PolicyRules;
import io.hollowmark.apiserver.authorization.rbac.RbacAuthorizer;
import io.hollowmark.apiserver.resource.ObjectFields;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.k8s.rbac.v1.ClusterRole;
import io.hollowmark.k8s.rbac.v1.ClusterRoleBinding;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import io.hollowmark.k8s.rbac.v1.Role;
import io.hollowmark.k8s.rbac.v1.RoleBinding;
import io.hollowmark.k8s.rbac.v1.RoleRef;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.Set;

/**
 * Keeps a user from granting permissions that it does not hold, unless it may {@code escalate} or
 * {@code bind} the role.
 */
public final class RbacEscalation implements AdmissionPlugin {
  private static final String GROUP = Kinds.ROLE.group();
  private static final List<PolicyRule> EVERYTHING = DefaultRoles.rulesOf("cluster-admin");

  private final Authorizer authorizer;
  private final RbacAuthorizer rbac;

  public RbacEscalation(Authorizer authorizer, RbacAuthorizer rbac) {
    this.authorizer = authorizer;
    this.rbac = rbac;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.kind().group().equals(GROUP)
        && request.operation() != Operation.DELETE
        && !onlyCollectsGarbage(request);
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    Message object = request.object();
    if (object instanceof RoleBinding binding) {
      checkBinding(request, binding.getRoleRef());
    } else if (object instanceof ClusterRoleBinding binding) {
      checkBinding(request, binding.getRoleRef());
    }
    // The URL of a create has no name, so a rule with resourceNames does not cover it.
    else if (!may(
        request,
        "escalate",
        request.kind(),
        request.operation() == Operation.CREATE ? "" : request.name())) {
      if (object instanceof Role role) {
        requireHeld(request, role.getRulesList());
      } else if (object instanceof ClusterRole role) {
        requireHeld(request, role.getRulesList());
        boolean aggregates =
            role.hasAggregationRule()
                || (request.oldObject() instanceof ClusterRole old && old.hasAggregationRule());
        if (aggregates
            && !PolicyRules.notCovered(rbac.effectiveRules(request.user(), "").rules(), EVERYTHING)
                .isEmpty()) {
          throw request.forbidden("must have cluster-admin privileges to use the aggregationRule");
        }
      }
    }
    return succeededFuture();
  }

  private void checkBinding(AdmissionRequest request, RoleRef role) {

    if (!may(request, "bind", kindOf(role), role.getName())) {
      requireHeld(
          request,
          rbac.rulesOf(role, request.namespace())
              .orElseThrow(() -> StatusErrors.notFound(request.kind(), role.getName())));
    }
  }

  private static Kind<?> kindOf(RoleRef role) {
    return role.getKind().equals("Role") ? Kinds.ROLE : Kinds.CLUSTER_ROLE;
  }

  private boolean may(AdmissionRequest request, String verb, Kind<?> kind, String name) {
    return authorizer
        .authorize(
            Attributes.ofResource(
                request.user(), verb, GROUP, kind.plural(), request.namespace(), name))
        .allowed();
  }

  private void requireHeld(AdmissionRequest request, List<PolicyRule> wanted) {
    RbacAuthorizer.EffectiveRules held = rbac.effectiveRules(request.user(), request.namespace());
    Set<String> missing = PolicyRules.notCovered(held.rules(), wanted);
    if (!missing.isEmpty()) {
      // Upstream calls a missing role by the resource that is being written.

      throw request.forbidden(
          "user \"%s\" (groups=%s) is attempting to grant RBAC permissions not currently held:\n%s%s"
              .formatted(
                  request.user().name(),
                  PolicyRules.quoted(request.user().groups()),
                  String.join("\n", missing),
                  held.missing().isEmpty()
                      ? ""
                      : "; resolution errors: ["
                          + held.missing().stream()
                              .map(
                                  role ->
                                      request.kind().resource()
                                          + " \""
                                          + role.getName()
                                          + "\" not found")
                              .collect(joining(" "))
                          + "]"));
    }
  }

  /**
   * The garbage collector changes owners and finalizers, and holds few of the permissions itself.
   */
  private static boolean onlyCollectsGarbage(AdmissionRequest request) {
    return request.oldObject() != null
        && ObjectFields.same(
            withoutOwnership(request.oldObject()), withoutOwnership(request.object()));
  }

  private static Message withoutOwnership(Message object) {
    return ObjectMetas.edit(
        object, metadata -> metadata.clearOwnerReferences().clearFinalizers().clearManagedFields());
  }
}
