package io.hollowmark.apiserver.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableSet;
import com.google.common.primitives.Longs;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call.Verb;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.http.Parameters;
import io.hollowmark.runtime.http.Request;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * What a request asks for, read from its method and URL as kube-apiserver reads them.
 *
 * @param resource empty for a path outside the resources, such as discovery or {@code /healthz}
 * @param namespace for a Namespace object, empty
 */
public record RequestInfo(
    Verb verb,
    String path,
    String group,
    String version,
    String namespace,
    String resource,
    String name,
    String subresource,
    Parameters params) {
  private static final Set<String> PUBLIC_PATHS =
      ImmutableSet.of("/healthz", "/livez", "/readyz", "/version", "/version/");
  private static final Set<String> NAMESPACE_SUBRESOURCES = ImmutableSet.of("status", "finalize");

  public static RequestInfo of(Request request) {
    try {
      return parse(request.method(), request.path(), request.parameters());
    } catch (IllegalArgumentException e) {
      throw new BadInput("the URL cannot be decoded: " + e.getMessage(), e);
    }
  }

  private static RequestInfo parse(String method, String path, Parameters params) {
    List<String> parts = segments(path);
    int at =
        parts.isEmpty()
            ? 0
            : switch (parts.get(0)) {
              case "api" -> 2;
              case "apis" -> 3;
              default -> 0;
            };
    if (at == 0 || parts.size() <= at) {
      return new RequestInfo(verb(method, true, false), path, "", "", "", "", "", "", params);
    }
    String group = at == 3 ? parts.get(1) : "";
    String version = parts.get(at - 1);
    // The deprecated /api/v1/watch/pods is still served.
    boolean watchPath = parts.get(at).equals("watch") && parts.size() > at + 1;
    at += watchPath ? 1 : 0;
    String namespace = "";
    if (parts.get(at).equals("namespaces")
        && parts.size() > at + 2
        && !NAMESPACE_SUBRESOURCES.contains(parts.get(at + 2))) {
      namespace = parts.get(at + 1);
      at += 2;
    }
    String name = parts.size() > at + 1 ? parts.get(at + 1) : "";
    String subresource = parts.size() > at + 2 ? parts.get(at + 2) : "";
    Verb verb = verb(method, !name.isEmpty() && !watchPath, watchPath || params.flag("watch"));
    if (watchPath && verb != Verb.WATCH) {
      throw wrongMethod();
    }
    return new RequestInfo(
        verb, path, group, version, namespace, parts.get(at), name, subresource, params);
  }

  private static List<String> segments(String path) {
    List<String> segments = new ArrayList<>(8);
    boolean escaped = path.indexOf('%') >= 0;
    for (int start = 0, end; start < path.length(); start = end + 1) {
      int slash = path.indexOf('/', start);
      end = slash < 0 ? path.length() : slash;
      if (end > start) {
        String segment = path.substring(start, end);
        segments.add(escaped ? URLDecoder.decode(segment.replace("+", "%2B"), UTF_8) : segment);
      }
    }
    return segments;
  }

  /** Whether a caller without credentials may ask for it. */
  public boolean isPublic() {
    return resource.isEmpty() && isPublic(path);
  }

  public static boolean isPublic(String path) {
    return PUBLIC_PATHS.contains(path);
  }

  /** The verb as RBAC spells it. */
  public String rbacVerb() {
    return switch (verb) {
      case POST -> "create";
      case PUT -> "update";
      case GET -> "get";
      case PATCH -> "patch";
      default -> Ascii.toLowerCase(verb.name());
    };
  }

  public boolean reads() {
    return verb == Verb.GET || verb == Verb.LIST || verb == Verb.WATCH;
  }

  /** The key of the object that it names. */
  public String key() {
    return ObjectMetas.key(namespace, name);
  }

  /** Empty if the parameter is absent. */
  public String param(String key) {
    return Strings.nullToEmpty(params.first(key));
  }

  public boolean flag(String key) {
    return params.flag(key);
  }

  public long number(String key, long otherwise) {
    if (param(key).isEmpty()) {
      return otherwise;
    }
    Long value = Longs.tryParse(param(key));
    if (value == null) {
      throw new BadInput(key + ": \"" + param(key) + "\" is not a whole number");
    }
    return value;
  }

  /**
   * As upstream's metrics have it: {@code resource}, {@code namespace}, {@code cluster} or empty.
   */
  public String scope() {
    return resource.isEmpty()
        ? ""
        : !name.isEmpty() || verb == Verb.POST || selectsOneName()
            ? "resource"
            : namespace.isEmpty() ? "cluster" : "namespace";
  }

  /** Upstream takes a list or a watch of one name for a request about one object. */
  private boolean selectsOneName() {
    return verb != Verb.DELETECOLLECTION && param("fieldSelector").contains("metadata.name=");
  }

  private static Verb verb(String method, boolean single, boolean watch) {
    return switch (method) {
      case "GET", "HEAD" -> single ? Verb.GET : watch ? Verb.WATCH : Verb.LIST;
      case "POST" -> Verb.POST;
      case "PUT" -> Verb.PUT;
      case "PATCH" -> Verb.PATCH;
      case "DELETE" -> single ? Verb.DELETE : Verb.DELETECOLLECTION;
      default -> throw wrongMethod();
    };
  }

  public static ApiException wrongMethod() {
    return new ApiException(
        405, "MethodNotAllowed", "the server does not allow this method on the requested resource");
  }
}
