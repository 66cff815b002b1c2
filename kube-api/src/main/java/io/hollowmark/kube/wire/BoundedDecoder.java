package io.hollowmark.kube.wire;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import java.io.IOException;

/**
 * Decodes untrusted input. A body of three megabytes can hold a million empty structs, so their
 * number is limited as well as their depth.
 */
public final class BoundedDecoder {
  /** Protobuf's own limit, which JSON is held to as well. */
  public static final int MAX_DEPTH = 100;

  /** JSON values, or protobuf fields. */
  public static final int MAX_VALUES = 250_000;

  private static final ObjectReader JSON =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxNestingDepth(MAX_DEPTH)
                          .maxTokenCount(3L * MAX_VALUES)
                          .build())
                  .build())
          .reader()
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private int values;

  private BoundedDecoder() {}

  public static JsonNode json(ByteString body, boolean refuseDuplicateKeys) {
    try {
      return checked(
          (refuseDuplicateKeys ? JSON.with(StreamReadFeature.STRICT_DUPLICATE_DETECTION) : JSON)
              .readTree(body.newInput()));
    } catch (StreamConstraintsException e) {
      // Jackson ends with the name of its own method.
      throw new BadInput(
          "invalid JSON: " + e.getOriginalMessage().replaceFirst(", from `.*`", ""), e);
    } catch (IOException e) {
      throw new BadInput(
          "invalid JSON: "
              + (e instanceof JsonProcessingException known
                  ? known.getOriginalMessage()
                  : e.getMessage()),
          e);
    }
  }

  /** Holds a tree that came some other way, such as from a patch, to the same limits. */
  @CanIgnoreReturnValue
  public static JsonNode checked(JsonNode tree) {
    new BoundedDecoder().count(tree, 0);
    return tree;
  }

  /** Drops the fields that the kind does not have. */
  public static <T extends Message> T protobuf(Kind<T> kind, ByteString bytes) {
    try {
      // A field takes at least two bytes, so a small body needs no count.
      if (bytes.size() > 2 * MAX_VALUES) {
        new BoundedDecoder()
            .count(bytes.newCodedInput(), kind.prototype().getDescriptorForType(), 0);
      }
      return kind.cast(
          DiscardUnknownFieldsParser.wrap(kind.prototype().getParserForType()).parseFrom(bytes));
    } catch (IOException e) {
      throw new BadInput("not a protobuf " + kind + ": " + e.getMessage(), e);
    }
  }

  private void count(JsonNode tree, int depth) {
    oneMore(depth);
    for (JsonNode child : tree) {
      count(child, depth + 1);
    }
  }

  private void count(CodedInputStream in, Descriptor type, int depth) throws IOException {
    for (int tag = in.readTag();
        tag != 0 && WireFormat.getTagWireType(tag) != WireFormat.WIRETYPE_END_GROUP;
        tag = in.readTag()) {
      oneMore(depth);
      FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      if (WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_START_GROUP) {
        count(in, Empty.getDescriptor(), depth + 1);
      } else if (field != null
          && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
          && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
        int outer = in.pushLimit(in.readRawVarint32());
        count(in, field.getMessageType(), depth + 1);
        in.popLimit(outer);
      } else {
        in.skipField(tag);
      }
    }
  }

  private void oneMore(int depth) {
    if (depth > MAX_DEPTH) {
      throw new BadInput("the object is nested more than " + MAX_DEPTH + " deep");
    }
    if (++values > MAX_VALUES) {
      throw new BadInput("the object has more than " + MAX_VALUES + " values");
    }
  }
}
