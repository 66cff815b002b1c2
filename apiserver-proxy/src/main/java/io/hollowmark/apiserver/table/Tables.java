package io.hollowmark.apiserver.table;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.wire.Json;
import java.time.Instant;

/** Objects as the rows of a Table. */
public final class Tables {
  private Tables() {}

  /** A Table without its metadata and rows. */
  public static ObjectNode head(Resource<?> resource) {
    ObjectNode table = Json.object().put("kind", "Table").put("apiVersion", "meta.k8s.io/v1");
    table
        .putArray("columnDefinitions")
        .addObject()
        .put("name", "Name")
        .put("type", "string")
        .put("format", "name");
    return table;
  }

  public static ArrayNode cells(Resource<?> resource, Message object, Instant now) {
    return Json.array().add(Metas.of(object).getName());
  }
}
