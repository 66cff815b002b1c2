package io.hollowmark.scenario.steps;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.google.common.hash.Hashing;
import io.hollowmark.kube.wire.Json;
import java.util.List;

/** Gives the images of a workload a new tag or digest, for a {@code roll} step. */
final class NewImages {
  private static final int TAG_DIGITS = 12;

  private NewImages() {}

  /** The JSON patch that gives each container, init containers too, its next image. */
  static ArrayNode patch(JsonNode workload) {
    ArrayNode patch = Json.MAPPER.createArrayNode();
    for (String list : List.of("initContainers", "containers")) {
      String path = "/spec/template/spec/" + list;
      JsonNode containers = workload.at(path);
      for (int i = 0; i < containers.size(); i++) {
        patch
            .addObject()
            .put("op", "replace")
            .put("path", path + "/" + i + "/image")
            .put("value", after(containers.get(i).path("image").asText()));
      }
    }
    return patch;
  }

  /**
   * The same repository with another digest or, if it has none, another tag. Containers that shared
   * an image still do, and others still do not, so a node pulls as many images as before.
   */
  static String after(String image) {
    String hash = Hashing.sha256().hashString(image, UTF_8).toString();
    int digest = image.indexOf('@');
    if (digest >= 0) {
      return image.substring(0, digest) + "@sha256:" + hash;
    }
    int tag = image.lastIndexOf(':');
    return (tag > image.lastIndexOf('/') ? image.substring(0, tag) : image)
        + ":roll-"
        + hash.substring(0, TAG_DIGITS);
  }
}
