package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.apiserver.authorization.node.NodeAuthorizer;
import io.hollowmark.apiserver.authorization.node.PodReferences;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.k8s.authentication.v1.BoundObjectReference;
import io.hollowmark.k8s.authentication.v1.TokenRequest;
import io.hollowmark.k8s.authentication.v1.TokenRequestSpec;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.NodeSpec;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import io.hollowmark.k8s.resource.v1.ResourceSlice;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.WellKnownLabels;
import io.hollowmark.kube.wire.SemanticEquality;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Confines a node's writes to its own Node, Lease and pods. */
public final class NodeRestriction implements AdmissionPlugin {
  private static final Set<String> KUBELET_LABELS =
      ImmutableSet.of(
          WellKnownLabels.HOSTNAME,
          WellKnownLabels.OS,
          WellKnownLabels.ARCH,
          "beta.kubernetes.io/os",
          "beta.kubernetes.io/arch",
          "beta.kubernetes.io/instance-type",
          WellKnownLabels.ZONE,
          WellKnownLabels.REGION,
          "failure-domain.beta.kubernetes.io/zone",
          "failure-domain.beta.kubernetes.io/region");

  private final WatchCaches caches;
  private final Authorizer authorizer;

  public NodeRestriction(WatchCaches caches, Authorizer authorizer) {
    this.caches = caches;
    this.authorizer = authorizer;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.user().isNode();
  }

  /**
   * It changes nothing, but runs this early so that it judges what the node sent, and not what a
   * webhook made of that.
   */
  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    String node = request.user().nodeName();
    Message object = request.object();
    String refusal =
        switch (request.kind().resource()) {
          case "pods" -> pod(node, request);
          case "nodes" -> node(node, request);
          case "leases.coordination.k8s.io" ->
              !request.namespace().equals(NodeAuthorizer.LEASE_NAMESPACE)
                  ? NodeAuthorizer.OTHER_LEASE_NAMESPACE
                  : request.name().equals(node) ? null : NodeAuthorizer.OTHER_LEASE;
          case "csinodes.storage.k8s.io" ->
              request.name().equals(node) ? null : NodeAuthorizer.OTHER_CSI_NODE;
          case "serviceaccounts" ->
              object instanceof TokenRequest token ? token(node, request, token.getSpec()) : null;
          case "persistentvolumeclaims" -> claim(node, request);
          case "resourceslices.resource.k8s.io" ->
              request.operation() == Operation.UPDATE
                      || ((ResourceSlice) object).getSpec().getNodeName().equals(node)
                  ? null
                  : "can only "
                      + Ascii.toLowerCase(request.operation().name())
                      + " ResourceSlice with the same NodeName as the requesting node";
          default -> null;
        };
    if (refusal != null) {
      throw request.forbidden(refusal);
    }
    return succeededFuture(object);
  }

  private @Nullable String pod(String node, AdmissionRequest request) {
    String subresource = request.subresource();
    if (subresource.equals("eviction")) {
      return storedPod(request.namespace(), request.name()).getSpec().getNodeName().equals(node)
          ? null
          : "node " + node + " can only evict pods with spec.nodeName set to itself";
    }
    if (!(request.object() instanceof Pod pod)) {
      return "unexpected pod subresource \""
          + subresource
          + "\", only 'status' and 'eviction' are allowed";
    }
    if (!(request.oldObject() instanceof Pod old)) {
      return mirrorPod(node, pod);
    }
    boolean own = old.getSpec().getNodeName().equals(node);
    if (request.operation() == Operation.DELETE) {
      return own ? null : about(node, "can only delete pods with spec.nodeName set to itself");
    }
    if (subresource.isEmpty()) {
      return "unexpected operation \"UPDATE\", "
          + about(node, "can only create and delete mirror pods");
    }
    if (!own) {
      return about(node, "can only update pod status for pods with spec.nodeName set to itself");
    }
    return old.getMetadata().getLabelsMap().equals(pod.getMetadata().getLabelsMap())
        ? null
        : about(node, "cannot update labels through pod status");
  }

  private @Nullable String mirrorPod(String node, Pod pod) {
    if (!pod.getMetadata().containsAnnotations(NodeAuthorizer.MIRROR_ANNOTATION)) {
      return "pod does not have \""
          + NodeAuthorizer.MIRROR_ANNOTATION
          + "\" annotation, "
          + about(node, "can only create mirror pods");
    }
    if (!pod.getSpec().getNodeName().equals(node)) {
      return about(node, "can only create pods with spec.nodeName set to itself");
    }
    List<OwnerReference> owners = pod.getMetadata().getOwnerReferencesList();
    if (owners.size() > 1) {
      return about(node, "can only create pods with a single owner reference set to itself");
    }
    if (owners.isEmpty()
        || !owners.get(0).getKind().equals("Node")
        || !owners.get(0).getName().equals(node)) {
      return about(node, "can only create pods with an owner reference set to itself");
    }
    if (!owners.get(0).getController()) {
      return about(node, "can only create pods with a controller owner reference set to itself");
    }
    if (owners.get(0).getBlockOwnerDeletion()) {
      return about(node, "must not set blockOwnerDeletion on an owner reference");
    }
    Entry registered = caches.of(Kinds.NODE.resource()).get(node);
    if (registered == null) {
      throw StatusErrors.notFound(Kinds.NODE, node);
    }
    String uid = registered.metadata().getUid();
    if (!owners.get(0).getUid().equals(uid)) {
      return "node " + node + " UID mismatch: expected " + owners.get(0).getUid() + " got " + uid;
    }
    return PodReferences.of(pod).stream()
        .findFirst()
        .map(used -> about(node, "can not create pods that reference " + used.kind().plural()))
        .orElse(null);
  }

  private static @Nullable String node(String node, AdmissionRequest request) {
    if (!request.name().equals(node)) {
      return about(node, "is not allowed to modify node \"" + request.name() + "\"");
    }
    Node sent = (Node) request.object();
    if (!(request.oldObject() instanceof Node old)) {
      String labels = forbiddenLabels(ImmutableMap.of(), sent.getMetadata().getLabelsMap());
      return labels.isEmpty()
          ? null
          : about(node, "is not allowed to set the following labels: " + labels);
    }
    if (!SemanticEquality.deepEqual(taints(old), taints(sent))) {
      return about(node, "is not allowed to modify taints");
    }
    if (!old.getMetadata()
        .getOwnerReferencesList()
        .equals(sent.getMetadata().getOwnerReferencesList())) {
      return about(node, "is not allowed to modify ownerReferences");
    }
    String labels =
        forbiddenLabels(old.getMetadata().getLabelsMap(), sent.getMetadata().getLabelsMap());
    return labels.isEmpty() ? null : "is not allowed to modify labels: " + labels;
  }

  private static NodeSpec taints(Node node) {
    return NodeSpec.newBuilder().addAllTaints(node.getSpec().getTaintsList()).build();
  }

  /** The changed labels that are Kubernetes' own and not a kubelet's, joined by commas. */
  private static String forbiddenLabels(Map<String, String> before, Map<String, String> after) {
    if (before.equals(after)) {
      return "";
    }
    SortedSet<String> forbidden = new TreeSet<>();
    for (Map<String, String> labels : List.of(before, after)) {
      for (String key : labels.keySet()) {
        if (!KUBELET_LABELS.contains(key)
            && !Objects.equals(before.get(key), after.get(key))
            && reserved(key)) {
          forbidden.add(key);
        }
      }
    }
    return String.join(", ", forbidden);
  }

  private static boolean reserved(String label) {
    return (inDomain(label, "kubernetes.io") || inDomain(label, "k8s.io"))
        && !inDomain(label, "kubelet.kubernetes.io")
        && !inDomain(label, "node.kubernetes.io");
  }

  private static boolean inDomain(String label, String domain) {
    return label.startsWith(domain + "/") || label.contains("." + domain + "/");
  }

  private @Nullable String token(String node, AdmissionRequest request, TokenRequestSpec spec) {
    BoundObjectReference bound = spec.getBoundObjectRef();
    if (!bound.getKind().equals("Pod") || bound.getName().isEmpty()) {
      return "node requested token not bound to a pod";
    }
    if (bound.getUID().isEmpty()) {
      return "node requested token with a pod binding without a uid";
    }
    Pod pod = storedPod(request.namespace(), bound.getName());
    if (!bound.getUID().equals(pod.getMetadata().getUid())) {
      return "the UID in the bound object reference (%s) does not match the UID in record (%s). The object might have been deleted and then recreated"
          .formatted(bound.getUID(), pod.getMetadata().getUid());
    }
    if (!pod.getSpec().getNodeName().equals(node)) {
      return "node requested token bound to a pod scheduled on a different node";
    }
    if (spec.getAudiencesCount() > 1) {
      return "node may only request 0 or 1 audiences";
    }
    String audience = spec.getAudiencesCount() == 0 ? "" : spec.getAudiences(0);
    return usesAudience(pod, audience)
            || authorizer
                .authorize(
                    Attributes.ofResource(
                        request.user(),
                        "request-serviceaccounts-token-audience",
                        "",
                        audience,
                        request.namespace(),
                        request.name()))
                .allowed()
        ? null
        : "audience \""
            + audience
            + "\" not found in pod spec volume, "
            + request.user().name()
            + " is not authorized to request tokens for this audience";
  }

  /**
   * Whether a projected token or, for a pod with a CSI volume or a claim, a CSI driver asks for the
   * audience.
   */
  private boolean usesAudience(Pod pod, String audience) {
    return pod.getSpec().getVolumesList().stream()
        .map(Volume::getVolumeSource)
        .anyMatch(
            volume ->
                volume.getProjected().getSourcesList().stream()
                        .anyMatch(
                            source ->
                                source.hasServiceAccountToken()
                                    && source
                                        .getServiceAccountToken()
                                        .getAudience()
                                        .equals(audience))
                    || ((volume.hasCsi()
                            || volume.hasPersistentVolumeClaim()
                            || volume.hasEphemeral())
                        && caches
                            .all(Kinds.CSI_DRIVER, "")
                            .flatMap(driver -> driver.getSpec().getTokenRequestsList().stream())
                            .anyMatch(each -> each.getAudience().equals(audience))));
  }

  private static @Nullable String claim(String node, AdmissionRequest request) {
    if (!request.subresource().equals("status")
        || !(request.oldObject() instanceof PersistentVolumeClaim old)) {
      return "may only update PVC status";
    }
    return SemanticEquality.deepEqual(
            withoutResize(old), withoutResize((PersistentVolumeClaim) request.object()))
        ? null
        : about(
            node,
            "is not allowed to update fields other than status.quantity and status.conditions");
  }

  private static PersistentVolumeClaim withoutResize(PersistentVolumeClaim claim) {
    PersistentVolumeClaim.Builder rest = claim.toBuilder();
    rest.getMetadataBuilder().clearResourceVersion().clearManagedFields();
    rest.getStatusBuilder()
        .clearCapacity()
        .clearConditions()
        .clearAllocatedResources()
        .clearAllocatedResourceStatuses();
    return rest.build();
  }

  private Pod storedPod(String namespace, String name) {
    Pod pod = caches.find(Kinds.POD, namespace, name);
    if (pod == null) {
      throw StatusErrors.notFound(Kinds.POD, name);
    }
    return pod;
  }

  private static String about(String node, String what) {
    return "node \"" + node + "\" " + what;
  }
}
