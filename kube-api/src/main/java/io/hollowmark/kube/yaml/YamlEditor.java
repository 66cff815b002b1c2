package io.hollowmark.kube.yaml;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Json;
import java.io.StringReader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.nodes.CollectionNode;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/**
 * Changes top-level keys of a user's document in its text, so that every other character stays.
 * What it adds is JSON on one line, which fits wherever a YAML value does.
 */
public final class YamlEditor {
  /** The end of a key's line, and the indentation of the first dash below it. */
  private static final Pattern FIRST_DASH = Pattern.compile("(\\r?\\n)(?:.*\\R)*?( *)-");

  private final String name;
  private final ObjectNode expected;
  private String text;

  /** The text holds one map. The name stands for it in errors. */
  public YamlEditor(String name, String text) {
    this.name = name;
    this.text = text;
    expected = (ObjectNode) YamlFile.parse(name, text).toJson();
  }

  public void put(String key, String value) {
    set(key, TextNode.valueOf(value));
  }

  /** Puts the item first in the list under the key, or in place of one with the same name. */
  public void putNamed(String key, JsonNode item) {
    JsonNode plain = Json.parse(item.toString());
    NodeTuple entry = entry(root(), key);
    if (entry == null || !(entry.getValueNode() instanceof SequenceNode list)) {
      set(key, Json.array().add(plain));
      return;
    }
    ArrayNode items = expected.withArrayProperty(key);
    int index = Iterables.indexOf(items, each -> each.path("name").equals(plain.path("name")));
    if (index >= 0) {
      items.set(index, plain);
      replace(list.getValue().get(index), plain.toString());
      return;
    }
    items.insert(0, plain);
    Matcher dash = FIRST_DASH.matcher(text);
    if (!isFlow(list) && dash.find(offset(entry.getKeyNode().getEndMark()))) {
      insert(dash.start(), dash.group(1) + dash.group(2) + "- " + plain);
    } else {
      insertFirst(list, '[', plain.toString());
    }
  }

  /** The edited text, which is refused unless it reads as exactly what was meant. */
  public String text() {
    try {
      if (YamlFile.parse(name, text).toJson().equals(expected)) {
        return text;
      }
    } catch (BadInput broken) {
      throw new BadInput(cannotEdit(), broken);
    }
    throw new BadInput(cannotEdit());
  }

  private String cannotEdit() {
    return name + ": adding to it would change what its anchors and aliases mean; write them out";
  }

  private void set(String key, JsonNode value) {
    expected.set(key, value);
    MappingNode root = root();
    NodeTuple entry = entry(root, key);
    if (entry != null) {
      Node old = entry.getValueNode();
      replace(old, (offset(old.getStartMark()) == end(old) ? " " : "") + value);
    } else if (isFlow(root)) {
      insertFirst(root, '{', TextNode.valueOf(key) + ": " + value);
    } else {
      Mark first = root.getValue().get(0).getKeyNode().getStartMark();
      insert(offset(first), key + ": " + value + "\n" + " ".repeat(first.getColumn()));
    }
  }

  private void insertFirst(CollectionNode<?> flow, char bracket, String member) {
    insert(
        text.indexOf(bracket, offset(flow.getStartMark())) + 1,
        member + (flow.getValue().isEmpty() ? "" : ", "));
  }

  private void insert(int at, String more) {
    text = text.substring(0, at) + more + text.substring(at);
  }

  private void replace(Node node, String other) {
    text = text.substring(0, offset(node.getStartMark())) + other + text.substring(end(node));
  }

  /** A block's own end mark lies beyond the comments that follow it. */
  private int end(Node node) {
    if (node instanceof MappingNode map && !isFlow(map)) {
      return end(requireNonNull(Iterables.getLast(map.getValue())).getValueNode());
    }
    return node instanceof SequenceNode list && !isFlow(list)
        ? end(requireNonNull(Iterables.getLast(list.getValue())))
        : offset(node.getEndMark());
  }

  private int offset(Mark mark) {
    return text.offsetByCodePoints(0, mark.getIndex());
  }

  private MappingNode root() {
    // The text holds one map, or this says what an earlier edit has made of it.
    YamlFile.parse(name, text);
    return Streams.stream(new Yaml(YamlFile.limits()).composeAll(new StringReader(text)))
        .filter(MappingNode.class::isInstance)
        .map(MappingNode.class::cast)
        .findFirst()
        .orElseThrow();
  }

  private static boolean isFlow(CollectionNode<?> node) {
    return node.getFlowStyle() == FlowStyle.FLOW;
  }

  private static @Nullable NodeTuple entry(MappingNode map, String key) {
    return map.getValue().stream()
        .filter(each -> each.getKeyNode() instanceof ScalarNode word && word.getValue().equals(key))
        .findFirst()
        .orElse(null);
  }
}
