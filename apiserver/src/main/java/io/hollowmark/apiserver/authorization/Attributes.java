package io.hollowmark.apiserver.authorization;

import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.client.ApiException;

/**
 * What a caller asks to do, in RBAC's words.
 *
 * @param resource empty for a path outside the resources
 */
public record Attributes(
    User user,
    String verb,
    String group,
    String resource,
    String subresource,
    String namespace,
    String name,
    String path) {
  public static Attributes of(User user, RequestInfo request) {
    return new Attributes(
        user,
        request.rbacVerb(),
        request.group(),
        request.resource(),
        request.subresource(),
        request.namespace(),
        request.name(),
        request.path());
  }

  /** The 403, as upstream words it. */
  ApiException forbidden() {
    String subject =
        resource.isEmpty()
            ? "forbidden"
            : resource
                + (group.isEmpty() ? "" : "." + group)
                + (name.isEmpty() ? "" : " \"" + name + "\"")
                + " is forbidden";
    String what =
        resource.isEmpty()
            ? "path \"" + path + "\""
            : "resource \"%s\" in API group \"%s\" %s"
                .formatted(
                    subresource.isEmpty() ? resource : resource + "/" + subresource,
                    group,
                    namespace.isEmpty()
                        ? "at the cluster scope"
                        : "in the namespace \"" + namespace + "\"");
    return new ApiException(
        403,
        "Forbidden",
        "%s: User \"%s\" cannot %s %s".formatted(subject, user.name(), verb, what));
  }
}
