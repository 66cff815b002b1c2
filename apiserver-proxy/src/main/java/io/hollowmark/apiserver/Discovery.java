package io.hollowmark.apiserver;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The documents from which clients learn what the server offers. */
final class Discovery {
  private Discovery() {}

  static JsonNode version() {
    return Json.object()
        .put("major", "1")
        .put("minor", "34")
        .put("gitVersion", "v1.34.3+hollowmark")
        .put("platform", "linux/amd64");
  }

  static Optional<JsonNode> at(String path) {
    return switch (path) {
      case "/api" ->
          Optional.of(
              Json.object().put("kind", "APIVersions").set("versions", Json.array().add("v1")));
      case "/apis" -> Optional.of(groups());
      default -> resources(path);
    };
  }

  private static JsonNode groups() {
    ObjectNode list = Json.object().put("kind", "APIGroupList").put("apiVersion", "v1");
    Set<String> listed = new HashSet<>(Set.of(""));
    for (Kind<?> kind : Kinds.stored()) {
      if (listed.add(kind.group())) {
        ObjectNode group = list.withArray("groups").addObject().put("name", kind.group());
        group
            .putArray("versions")
            .add(
                group
                    .putObject("preferredVersion")
                    .put("groupVersion", kind.apiVersion())
                    .put("version", kind.version()));
      }
    }
    return list;
  }

  private static Optional<JsonNode> resources(String path) {
    ObjectNode list = Json.object().put("kind", "APIResourceList").put("apiVersion", "v1");
    for (Kind<?> kind : Kinds.stored()) {
      if (kind.root().equals(path)) {
        ObjectNode entry =
            list.put("groupVersion", kind.apiVersion())
                .withArray("resources")
                .addObject()
                .put("name", kind.plural())
                .put("singularName", Ascii.toLowerCase(kind.name()))
                .put("namespaced", kind.namespaced())
                .put("kind", kind.name());
        List.of("create", "delete", "deletecollection", "get", "list", "patch", "update", "watch")
            .forEach(entry.putArray("verbs")::add);
      }
    }
    return list.has("resources") ? Optional.of(list) : Optional.empty();
  }
}
