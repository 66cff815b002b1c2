package io.hollowmark.kube.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.io.Resources;
import com.google.protobuf.Descriptors.Descriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How one message type appears in JSON, from its descriptor and the field table. */
public final class Shape {
  /** Most messages are JSON objects. The others have a form of their own. */
  public enum Form {
    STRUCT,
    TIME,
    MICRO_TIME,
    DURATION,
    QUANTITY,
    INT_OR_STRING,
    RAW_JSON,
    STRING_LIST,
    UNSTRUCTURED
  }

  private static final Map<String, Form> SPECIAL =
      ImmutableMap.of(
          "Time",
          Form.TIME,
          "MicroTime",
          Form.MICRO_TIME,
          "Duration",
          Form.DURATION,
          "Quantity",
          Form.QUANTITY,
          "IntOrString",
          Form.INT_OR_STRING,
          "FieldsV1",
          Form.RAW_JSON,
          "RawExtension",
          Form.RAW_JSON,
          "ExtraValue",
          Form.STRING_LIST,
          "Verbs",
          Form.STRING_LIST,
          "Unstructured",
          Form.UNSTRUCTURED);
  private static final Map<String, List<List<String>>> TABLE = readTable();
  private static final Map<Descriptor, Shape> SHAPES = new ConcurrentHashMap<>();

  private final Form form;
  private final List<Field> fields;
  private final Map<String, Field> byName = new LinkedHashMap<>();

  private Shape(Descriptor type) {
    form = SPECIAL.getOrDefault(type.getName(), Form.STRUCT);
    fields =
        TABLE.getOrDefault(type.getFullName(), List.of()).stream()
            .map(row -> fromRow(type, row))
            .toList();
    for (Field field : fields) {
      if (field.inline()) {
        new Shape(field.descriptor().getMessageType())
            .byName
            .keySet()
            .forEach(name -> byName.put(name, field));
      } else {
        byName.put(field.name(), field);
      }
    }
  }

  public static Shape of(Descriptor type) {
    Shape shape = SHAPES.get(type);
    return shape != null ? shape : SHAPES.computeIfAbsent(type, Shape::new);
  }

  public Form form() {
    return form;
  }

  /** In the order that Go prints them. */
  public List<Field> fields() {
    return fields;
  }

  /** The field with this JSON key, or the inlined field that holds it. */
  public @Nullable Field field(String name) {
    return byName.get(name);
  }

  /** Every JSON key, those of inlined fields too. */
  public Set<String> names() {
    return Collections.unmodifiableSet(byName.keySet());
  }

  private static Field fromRow(Descriptor type, List<String> row) {
    return new Field(
        type.findFieldByNumber(Integer.parseInt(row.get(1))),
        row.get(2).equals("(inline)") ? "" : row.get(2),
        !row.get(3).isEmpty(),
        row.get(4).contains("omitempty"),
        row.get(4).contains("omitzero"),
        row.get(5),
        row.get(6),
        row.get(7),
        Splitter.on(',').omitEmptyStrings().splitToList(row.get(8)));
  }

  private static Map<String, List<List<String>>> readTable() {
    try {
      return Resources.readLines(
              Resources.getResource(Shape.class, "/io/hollowmark/k8s/api-fields.tsv"), UTF_8)
          .stream()
          .map(Splitter.on('\t')::splitToList)
          .collect(Collectors.groupingBy(row -> row.get(0)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
