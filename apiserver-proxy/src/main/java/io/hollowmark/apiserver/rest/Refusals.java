package io.hollowmark.apiserver.rest;

import io.hollowmark.kube.client.ApiException;
import io.hollowmark.kube.object.Kind;

/** Failures in upstream's words. */
public final class Refusals {
  private Refusals() {}

  public static ApiException noSuchPath() {
    return new ApiException(404, "NotFound", "the server could not find the requested resource");
  }

  static ApiException notFound(Kind<?> kind, String name) {
    return new ApiException(404, "NotFound", kind.resource() + " \"" + name + "\" not found");
  }

  static ApiException exists(Kind<?> kind, String name) {
    return new ApiException(
        409, "AlreadyExists", kind.resource() + " \"" + name + "\" already exists");
  }

  static ApiException conflict(Kind<?> kind, String name, String why) {
    return new ApiException(
        409,
        "Conflict",
        "Operation cannot be fulfilled on " + kind.resource() + " \"" + name + "\": " + why);
  }
}
