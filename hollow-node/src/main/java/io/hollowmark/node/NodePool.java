package io.hollowmark.node;

import io.hollowmark.k8s.core.v1.Taint;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.yaml.Form;
import io.hollowmark.kube.yaml.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Nodes of one shape. Node <i>i</i> of a pool is named {@code PREFIX-i}.
 *
 * @param allocatable also their capacity
 */
public record NodePool(
    String prefix,
    int count,
    Map<String, Quantity> allocatable,
    Map<String, String> labels,
    List<Taint> taints) {
  public static final Form FORM =
      new Form()
          .key("name", Form.Type.TEXT, "The prefix of its nodes' names")
          .key("count", Form.Type.INTEGER, "How many nodes")
          .key("allocatable", Form.Type.TEXT_MAP, "Resources for pods")
          .key("labels", Form.Type.TEXT_MAP, "Labels of its nodes");

  public static NodePool of(int count) {
    return new NodePool(
        "hollow-node",
        count,
        Map.of(
            "cpu",
            Quantities.parse("32"),
            "memory",
            Quantities.parse("256Gi"),
            "pods",
            Quantities.parse("110")),
        Map.of(),
        List.of());
  }

  /** Reads a pool whose keys the caller has checked. What it leaves out comes from the template. */
  public static NodePool read(Value pool, NodePool template) {
    Map<String, Quantity> allocatable = new HashMap<>(template.allocatable);
    pool.get("allocatable")
        .map()
        .forEach((name, amount) -> allocatable.put(name, amount.parse(Quantities::parse)));
    Map<String, String> labels = new HashMap<>(template.labels);
    labels.putAll(pool.get("labels").textMap());
    return new NodePool(
        pool.get("name").text(template.prefix),
        pool.get("count").integer(0, Integer.MAX_VALUE),
        allocatable,
        labels,
        template.taints);
  }

  public NodePool withCount(int other) {
    return new NodePool(prefix, other, allocatable, labels, taints);
  }

  /** The same pool with other nodes' shape. */
  public NodePool shaped(
      String otherPrefix,
      Map<String, Quantity> otherAllocatable,
      Map<String, String> otherLabels,
      List<Taint> otherTaints) {
    return new NodePool(otherPrefix, count, otherAllocatable, otherLabels, otherTaints);
  }
}
