package io.hollowmark.kube.wire;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.kube.failure.BadInput;
import java.io.IOException;

/** JSON text and trees. */
public final class Json {
  /** How deep a document may nest. */
  public static final int MAX_DEPTH = 200;

  public static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
              .build());

  private Json() {}

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static ArrayNode array() {
    return MAPPER.createArrayNode();
  }

  public static JsonNode parse(String text) {
    return parse(ByteString.copyFromUtf8(text));
  }

  public static JsonNode parse(ByteString bytes) {
    try {
      return MAPPER
          .reader()
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readTree(bytes.newInput());
    } catch (JsonProcessingException e) {
      throw new BadInput("invalid JSON: " + e.getOriginalMessage(), e);
    } catch (IOException e) {
      throw new BadInput("invalid JSON: " + e.getMessage(), e);
    }
  }

  public static ByteString bytes(JsonNode tree) {
    try {
      return UnsafeByteOperations.unsafeWrap(MAPPER.writeValueAsBytes(tree));
    } catch (JsonProcessingException e) {
      throw new BadInput("cannot be written as JSON: " + e.getOriginalMessage(), e);
    }
  }
}
