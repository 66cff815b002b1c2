package io.hollowmark.apiserver.authorization;

import com.google.common.base.Ascii;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.meta.v1.StatusDetails;
import io.hollowmark.kube.select.Selector;

/**
 * What a caller asks to do, in RBAC's words.
 *
 * @param resource empty for a path outside the resources
 * @param fields the field selector of a request for a collection
 */
public record Attributes(
    User user,
    String verb,
    String group,
    String resource,
    String subresource,
    String namespace,
    String name,
    Selector fields,
    String path) {

  public static Attributes of(User user, String method, RequestInfo request) {
    if (request.resource().isEmpty()) {
      return ofPath(user, Ascii.toLowerCase(method), request.path());
    }
    Selector fields = Selector.EVERYTHING;
    String name = request.name();
    if (name.isEmpty() && (request.reads() || request.verb() == Call.Verb.DELETECOLLECTION)) {
      fields = Selector.parseFields(request.param("fieldSelector"));
      name = request.reads() ? fields.pinned("metadata.name").orElse("") : "";
    }
    // A Namespace counts as in itself.
    String namespace =
        request.group().isEmpty() && request.resource().equals("namespaces")
            ? request.name()
            : request.namespace();
    return new Attributes(
        user,
        request.rbacVerb(),
        request.group(),
        request.resource(),
        request.subresource(),
        namespace,
        name,
        fields,
        request.path());
  }

  public static Attributes ofPath(User user, String verb, String path) {
    return new Attributes(user, verb, "", "", "", "", "", Selector.EVERYTHING, path);
  }

  /** The resource may have a subresource: {@code pods/status}. */
  public static Attributes ofResource(
      User user, String verb, String group, String resource, String namespace, String name) {
    int slash = resource.indexOf('/');
    return new Attributes(
        user,
        verb,
        group,
        slash < 0 ? resource : resource.substring(0, slash),
        slash < 0 ? "" : resource.substring(slash + 1),
        namespace,
        name,
        Selector.EVERYTHING,
        "");
  }

  /** {@code pods} or {@code pods/status}. */
  public String resourcePath() {
    return subresource.isEmpty() ? resource : resource + "/" + subresource;
  }

  /** {@code pods} or {@code deployments.apps}. */
  public String groupResource() {
    return group.isEmpty() ? resource : resource + "." + group;
  }

  /** The 403, as upstream words it. */
  ApiException forbidden(String reason) {
    String subject =
        resource.isEmpty()
            ? "forbidden"
            : groupResource() + (name.isEmpty() ? "" : " \"" + name + "\"") + " is forbidden";
    String what =
        resource.isEmpty()
            ? "path \"" + path + "\""
            : "resource \"%s\" in API group \"%s\" %s"
                .formatted(
                    resourcePath(),
                    group,
                    namespace.isEmpty()
                        ? "at the cluster scope"
                        : "in the namespace \"" + namespace + "\"");
    return StatusErrors.about(
        403,
        "Forbidden",
        "%s: User \"%s\" cannot %s %s%s"
            .formatted(subject, user.name(), verb, what, reason.isEmpty() ? "" : ": " + reason),
        StatusDetails.newBuilder().setName(name).setGroup(group).setKind(resource));
  }
}
