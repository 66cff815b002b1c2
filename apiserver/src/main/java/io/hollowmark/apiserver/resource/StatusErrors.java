package io.hollowmark.apiserver.resource;

import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.k8s.meta.v1.StatusDetails;
import io.hollowmark.kube.object.Kind;
import java.util.List;

/** Errors in the words and with the details that clients of kube-apiserver match on. */
public final class StatusErrors {
  private StatusErrors() {}

  public static ApiException noSuchPath() {
    return new ApiException(404, "NotFound", "the server could not find the requested resource");
  }

  public static ApiException wrongMedia(String... accepted) {
    return new ApiException(
        415,
        "UnsupportedMediaType",
        "the body of the request was in an unknown format - accepted media types include: "
            + String.join(", ", accepted));
  }

  public static ApiException notFound(Kind<?> kind, String name) {
    return about(404, "NotFound", named(kind, name) + " not found", details(kind, name));
  }

  public static ApiException exists(Kind<?> kind, String name, boolean terminating) {
    return about(
        409,
        "AlreadyExists",
        (terminating ? "object is being deleted: " : "") + named(kind, name) + " already exists",
        details(kind, name));
  }

  public static ApiException conflict(Kind<?> kind, String name, String why) {
    return about(
        409,
        "Conflict",
        "Operation cannot be fulfilled on " + named(kind, name) + ": " + why,
        details(kind, name));
  }

  public static ApiException forbidden(
      Kind<?> kind, String name, String why, StatusCause... causes) {
    return about(
        403,
        "Forbidden",
        named(kind, name) + " is forbidden: " + why,
        details(kind, name).addAllCauses(List.of(causes)));
  }

  public static ApiException internal(String why) {
    return about(
        500,
        "InternalError",
        "Internal error occurred: " + why,
        StatusDetails.newBuilder().addCauses(StatusCause.newBuilder().setMessage(why)));
  }

  /** Several errors in one message: without repeats, and in brackets unless one is left. */
  public static String aggregate(List<String> errors) {
    List<String> distinct = errors.stream().distinct().toList();
    return distinct.size() == 1 ? distinct.get(0) : distinct.toString();
  }

  public static ApiException expired(long revision) {
    return new ApiException(410, "Expired", "too old resource version: " + revision);
  }

  public static ApiException tooNew(long wanted, long current) {
    return about(
        504,
        "Timeout",
        "Timeout: Too large resource version: " + wanted + ", current: " + current,
        StatusDetails.newBuilder()
            .setRetryAfterSeconds(1)
            .addCauses(
                StatusCause.newBuilder()
                    .setReason("ResourceVersionTooLarge")
                    .setMessage("Too large resource version")));
  }

  public static ApiException about(
      int code, String reason, String message, StatusDetails.Builder details) {
    return new ApiException(
        new ApiException(code, reason, message).status().toBuilder().setDetails(details).build());
  }

  public static StatusDetails.Builder details(Kind<?> kind, String name) {
    return StatusDetails.newBuilder().setName(name).setGroup(kind.group()).setKind(kind.plural());
  }

  /** What a 422 about a request's options names as its kind. */
  public static Kind<?> options(String name) {
    return Kind.unstructured("meta.k8s.io", "v1", name, "", false);
  }

  private static String named(Kind<?> kind, String name) {
    return kind.resource() + " \"" + name + "\"";
  }
}
