package io.hollowmark.apiserver.authorization.node;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.authorization.Decision;
import io.hollowmark.apiserver.authorization.rbac.DefaultRoles;
import io.hollowmark.apiserver.authorization.rbac.PolicyRules;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.authorization.v1.SubjectRulesReviewStatus;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.List;
import java.util.Set;

/**
 * Lets a node read its own Node, its pods and what they refer to, and make a kubelet's writes. The
 * NodeRestriction admission plugin confines those writes to the node's own objects.
 */
public final class NodeAuthorizer implements Authorizer {
  public static final String MIRROR_ANNOTATION = "kubernetes.io/config.mirror";
  public static final String LEASE_NAMESPACE = "kube-node-lease";
  public static final String OTHER_LEASE_NAMESPACE =
      "can only access leases in the \"" + LEASE_NAMESPACE + "\" system namespace";
  public static final String OTHER_LEASE =
      "can only access node lease with the same name as the requesting node";
  public static final String OTHER_CSI_NODE =
      "can only access CSINode with the same name as the requesting node";

  private static final Set<String> READS = ImmutableSet.of("get", "list", "watch");
  private static final Set<String> UPDATES = ImmutableSet.of("update", "patch");
  private static final Set<String> SINGLE_OBJECT_VERBS =
      ImmutableSet.of("get", "create", "update", "patch", "delete");

  private final NodeGraph graph;
  private final List<PolicyRule> commonRules = DefaultRoles.rulesOf("system:node");

  public NodeAuthorizer(WatchCaches caches) {
    graph = new NodeGraph(caches);
  }

  @Override
  public Decision authorize(Attributes request) {
    if (!request.user().isNode()) {
      return Decision.NO_OPINION;
    }
    String node = request.user().nodeName();
    if (node.isEmpty()) {
      return Decision.noOpinion("unknown node for user \"" + request.user().name() + "\"");
    }
    return switch (request.groupResource()) {
      case "pods" -> pod(node, request);
      case "nodes" -> node(node, request);
      case "leases.coordination.k8s.io" -> lease(node, request);
      case "secrets" -> read(node, Kinds.SECRET, request);
      case "configmaps" -> read(node, Kinds.CONFIG_MAP, request);
      case "serviceaccounts" -> serviceAccount(node, request);
      case "persistentvolumeclaims" -> claim(node, request);
      case "persistentvolumes" -> get(node, Kinds.PERSISTENT_VOLUME, request);
      case "volumeattachments.storage.k8s.io" -> get(node, Kinds.VOLUME_ATTACHMENT, request);
      case "resourceclaims.resource.k8s.io" -> get(node, Kinds.RESOURCE_CLAIM, request);
      case "csinodes.storage.k8s.io" -> csiNode(node, request);
      case "resourceslices.resource.k8s.io" -> resourceSlice(node, request);
      default ->
          Decision.allowIf(
              commonRules.stream().anyMatch(rule -> PolicyRules.allows(rule, request)), "");
    };
  }

  @Override
  public void listRules(User user, String namespace, SubjectRulesReviewStatus.Builder rules) {
    if (user.isNode()) {
      rules
          .setIncomplete(true)
          .setEvaluationError("node authorizer does not support user rule resolution");
    }
  }

  private Decision pod(String node, Attributes request) {
    return switch (request.subresource()) {
      case "" ->
          switch (request.verb()) {
            case "get" -> related(node, Kinds.POD, request);
            case "list", "watch" ->
                selectsNode(node, request) || request.name().isEmpty()
                    ? Decision.allowIf(
                        selectsNode(node, request),
                        "can only list/watch pods with spec.nodeName field selector")
                    : related(node, Kinds.POD, request);
            case "create", "delete" -> Decision.ALLOW;
            default -> Decision.NO_OPINION;
          };
      case "status" -> Decision.allowIf(UPDATES.contains(request.verb()), "");
      case "eviction" -> Decision.allowIf(request.verb().equals("create"), "");
      default -> Decision.NO_OPINION;
    };
  }

  private static Decision node(String node, Attributes request) {
    boolean whole = request.subresource().isEmpty();
    if (whole && READS.contains(request.verb())) {
      return request.name().equals(node)
          ? Decision.ALLOW
          : Decision.noOpinion(
              "node '%s' cannot read %s, only its own Node object"
                  .formatted(
                      node, request.name().isEmpty() ? "all nodes" : "'" + request.name() + "'"));
    }
    return Decision.allowIf(
        UPDATES.contains(request.verb())
            ? whole || request.subresource().equals("status")
            : whole && request.verb().equals("create"),
        "");
  }

  private static Decision lease(String node, Attributes request) {
    if (!SINGLE_OBJECT_VERBS.contains(request.verb())) {
      return Decision.noOpinion("can only get, create, update, patch, or delete a node lease");
    }
    return request.namespace().equals(LEASE_NAMESPACE)
        ? Decision.allowIf(createsOrNames(node, request), OTHER_LEASE)
        : Decision.noOpinion(OTHER_LEASE_NAMESPACE);
  }

  private static Decision csiNode(String node, Attributes request) {
    if (!SINGLE_OBJECT_VERBS.contains(request.verb())) {
      return Decision.noOpinion("can only get, create, update, patch, or delete a CSINode");
    }
    return request.subresource().isEmpty()
        ? Decision.allowIf(createsOrNames(node, request), OTHER_CSI_NODE)
        : Decision.noOpinion("cannot authorize CSINode subresources");
  }

  private Decision resourceSlice(String node, Attributes request) {
    if (!request.subresource().isEmpty()) {
      return Decision.noOpinion("cannot authorize ResourceSlice subresources");
    }
    return switch (request.verb()) {
      case "create" -> Decision.ALLOW;
      case "get", "update", "patch", "delete" -> related(node, Kinds.RESOURCE_SLICE, request);
      case "list", "watch", "deletecollection" ->
          Decision.allowIf(
              selectsNode(node, request),
              "can only list/watch/deletecollection resourceslices with nodeName field selector");
      default -> Decision.NO_OPINION;
    };
  }

  private Decision serviceAccount(String node, Attributes request) {
    if (request.verb().equals("get") && request.subresource().isEmpty()) {
      return related(node, Kinds.SERVICE_ACCOUNT, request);
    }
    if (!request.verb().equals("create") || request.name().isEmpty()) {
      return Decision.noOpinion("can only create tokens for individual service accounts");
    }
    return request.subresource().equals("token")
        ? related(node, Kinds.SERVICE_ACCOUNT, request)
        : Decision.noOpinion("can only create token subresource of serviceaccount");
  }

  private Decision claim(String node, Attributes request) {
    if (!request.subresource().equals("status")) {
      return get(node, Kinds.PERSISTENT_VOLUME_CLAIM, request);
    }
    return UPDATES.contains(request.verb())
        ? related(node, Kinds.PERSISTENT_VOLUME_CLAIM, request)
        : Decision.noOpinion("can only get/update/patch this type");
  }

  private Decision read(String node, Kind<?> kind, Attributes request) {
    if (!READS.contains(request.verb())) {
      return Decision.noOpinion("can only read resources of this type");
    }
    if (!request.subresource().isEmpty()) {
      return Decision.noOpinion("cannot read subresource");
    }
    return request.namespace().isEmpty()
        ? Decision.noOpinion("can only read namespaced object of this type")
        : related(node, kind, request);
  }

  private Decision get(String node, Kind<?> kind, Attributes request) {
    if (!request.verb().equals("get")) {
      return Decision.noOpinion("can only get individual resources of this type");
    }
    return request.subresource().isEmpty()
        ? related(node, kind, request)
        : Decision.noOpinion("cannot get subresource");
  }

  private Decision related(String node, Kind<?> kind, Attributes request) {
    if (request.name().isEmpty()) {
      return Decision.noOpinion("No Object name found");
    }
    return graph.relates(node, kind, request.namespace(), request.name())
        ? Decision.ALLOW
        : Decision.noOpinion("no relationship found between node '" + node + "' and this object");
  }

  /** A create has its name in the body, where admission checks it. */
  private static boolean createsOrNames(String node, Attributes request) {
    return request.verb().equals("create") || request.name().equals(node);
  }

  private static boolean selectsNode(String node, Attributes request) {
    return request.fields().pinned(SelectionPredicate.NODE).filter(node::equals).isPresent();
  }
}
