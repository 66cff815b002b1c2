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

/** Describes how one message type appears in JSON, from its descriptor and the field table. */
public final class MessageSchema {
  /** Most messages are JSON objects. The others have a form of their own. */
  public enum JsonForm {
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

  private static final Map<String, JsonForm> SPECIAL =
      ImmutableMap.of(
          "Time",
          JsonForm.TIME,
          "MicroTime",
          JsonForm.MICRO_TIME,
          "Duration",
          JsonForm.DURATION,
          "Quantity",
          JsonForm.QUANTITY,
          "IntOrString",
          JsonForm.INT_OR_STRING,
          "FieldsV1",
          JsonForm.RAW_JSON,
          "RawExtension",
          JsonForm.RAW_JSON,
          "ExtraValue",
          JsonForm.STRING_LIST,
          "Verbs",
          JsonForm.STRING_LIST,
          "Unstructured",
          JsonForm.UNSTRUCTURED);
  private static final Map<String, List<List<String>>> TABLE = readTable();
  private static final Map<Descriptor, MessageSchema> SHAPES = new ConcurrentHashMap<>();

  private final JsonForm form;
  private final List<FieldSchema> fields;
  private final Map<String, FieldSchema> byName = new LinkedHashMap<>();

  private MessageSchema(Descriptor type) {
    form = SPECIAL.getOrDefault(type.getName(), JsonForm.STRUCT);
    fields =
        TABLE.getOrDefault(type.getFullName(), List.of()).stream()
            .map(row -> fromRow(type, row))
            .toList();
    for (FieldSchema field : fields) {
      if (field.inline()) {
        new MessageSchema(field.descriptor().getMessageType())
            .byName
            .keySet()
            .forEach(name -> byName.put(name, field));
      } else {
        byName.put(field.name(), field);
      }
    }
  }

  public static MessageSchema of(Descriptor type) {
    MessageSchema shape = SHAPES.get(type);
    return shape != null ? shape : SHAPES.computeIfAbsent(type, MessageSchema::new);
  }

  public JsonForm form() {
    return form;
  }

  /** In the order that Go prints them. */
  public List<FieldSchema> fields() {
    return fields;
  }

  /** The field with this JSON key, or the inlined field that holds it. */
  public @Nullable FieldSchema field(String name) {
    return byName.get(name);
  }

  /** Every JSON key, those of inlined fields too. */
  public Set<String> names() {
    return Collections.unmodifiableSet(byName.keySet());
  }

  private static FieldSchema fromRow(Descriptor type, List<String> row) {
    return new FieldSchema(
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
              Resources.getResource(MessageSchema.class, "/io/hollowmark/k8s/api-fields.tsv"),
              UTF_8)
          .stream()
          .map(Splitter.on('\t')::splitToList)
          .collect(
              Collectors.groupingBy(row -> row.get(0), LinkedHashMap::new, Collectors.toList()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
