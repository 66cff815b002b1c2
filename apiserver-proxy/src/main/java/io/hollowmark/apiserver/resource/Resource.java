package io.hollowmark.apiserver.resource;

import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Metas;
import java.util.HashMap;
import java.util.Map;

/** A kind as the server serves it. */
public record Resource<T extends Message>(Kind<T> kind, Rules<T> rules) {
  /** What field selectors see of an object. */
  public Map<String, String> fields(T object) {
    Map<String, String> fields = new HashMap<>();
    fields.put("metadata.name", Metas.of(object).getName());
    fields.put("metadata.namespace", Metas.of(object).getNamespace());
    rules.fields(object, fields);
    return Map.copyOf(fields);
  }
}
