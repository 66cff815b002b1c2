package io.hollowmark.proxy;

import com.google.common.base.Strings;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.yaml.YamlFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What routes and faults may know of a request.
 *
 * @param verb as RBAC spells it
 * @param namespace for a Namespace object, its own name; empty if there is none
 */
record RequestAttributes(
    String user, String verb, String group, String resource, String subresource, String namespace) {
  static final List<String> VERBS =
      List.of("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection");

  static RequestAttributes of(String user, RequestInfo request) {
    return new RequestAttributes(
        user,
        request.rbacVerb(),
        request.group(),
        request.resource(),
        request.subresource(),
        isNamespace(request) ? namespaceNamed(request) : request.namespace());
  }

  /** Whether it creates a Namespace, whose name only the body gives. */
  boolean needsBody() {
    return verb.equals("create")
        && group.isEmpty()
        && resource.equals("namespaces")
        && namespace.isEmpty();
  }

  /** A body that cannot be read names nothing, and is left for a backend to refuse. */
  RequestAttributes withBody(ByteString body, @Nullable String contentType) {
    try {
      ObjectMeta meta =
          (Strings.nullToEmpty(contentType).startsWith(Reply.YAML)
                  ? FromJson.LENIENT.object(
                      Kinds.NAMESPACE, YamlFile.parse("body", body.toStringUtf8()).toJson())
                  : Envelope.decode(Kinds.NAMESPACE, body))
              .getMetadata();
      return new RequestAttributes(
          user,
          verb,
          group,
          resource,
          subresource,
          meta.getName().isEmpty() ? meta.getGenerateName() : meta.getName());
    } catch (BadInput unreadable) {
      return this;
    }
  }

  boolean reads() {
    return verb.equals("get") || verb.equals("list") || watches();
  }

  boolean watches() {
    return verb.equals("watch");
  }

  /** {@code pods} or {@code pods/status}. */
  String path() {
    return subresource.isEmpty() ? resource : resource + "/" + subresource;
  }

  private static boolean isNamespace(RequestInfo request) {
    return request.group().isEmpty() && request.resource().equals("namespaces");
  }

  /** kubectl waits for one Namespace by listing and watching with a field selector. */
  private static String namespaceNamed(RequestInfo request) {
    return request.name().isEmpty()
        ? Selector.parseFields(request.param("fieldSelector")).pinned("metadata.name").orElse("")
        : request.name();
  }
}
