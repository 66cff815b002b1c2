package io.hollowmark.scenario.measure;

import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import java.util.Map;
import java.util.TreeMap;

/** The largest object of each resource that a run has seen, in protobuf bytes. */
public final class ObjectSizes {
  private final Map<String, Integer> largest = new TreeMap<>();

  public void saw(Kind<?> kind, Message object) {
    if (kind.typed()) {
      largest.merge(kind.plural(), object.getSerializedSize(), Math::max);
    }
  }

  void addTo(Map<String, Number> metrics) {
    largest.forEach((resource, bytes) -> metrics.put(resource + ".maxBytes", bytes));
  }
}
