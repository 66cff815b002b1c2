package io.hollowmark.kube.patch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.kube.wire.Json;
import java.util.Map;

/** JSON merge patch (RFC 7386): objects merge, null removes, everything else replaces. */
public final class MergePatch {
  private MergePatch() {}

  /** Returns the patched tree, which shares its untouched parts with the target. */
  public static JsonNode apply(JsonNode target, JsonNode patch) {
    if (!patch.isObject()) {
      return patch;
    }
    ObjectNode out = Json.object();
    if (target instanceof ObjectNode object) {
      out.setAll(object);
    }
    for (Map.Entry<String, JsonNode> change : patch.properties()) {
      if (change.getValue().isNull()) {
        out.remove(change.getKey());
      } else {
        out.set(change.getKey(), apply(out.path(change.getKey()), change.getValue()));
      }
    }
    return out;
  }
}
