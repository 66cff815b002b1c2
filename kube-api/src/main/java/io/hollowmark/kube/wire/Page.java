package io.hollowmark.kube.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A list, or one page of it. Every list kind has the same layout, so one reader serves them all.
 */
public record Page<T extends Message>(ListMeta metadata, List<T> items) {
  private static final int METADATA_TAG = 10;
  private static final int ITEM_TAG = 18;

  public static <T extends Message> Page<T> decode(Kind<T> kind, ByteString body) {
    List<T> items = new ArrayList<>();
    if (!Envelope.isWrapped(body)) {
      JsonNode tree = Json.parse(body);
      tree.path("items").forEach(item -> items.add(FromJson.LENIENT.object(kind, item)));
      return new Page<>(
          (ListMeta)
              FromJson.LENIENT.read(ListMeta.newBuilder(), tree.path("metadata"), FieldPath.ROOT),
          items);
    }
    ListMeta metadata = ListMeta.getDefaultInstance();
    CodedInputStream in = Envelope.open(body).getRaw().newCodedInput();
    try {
      for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
        switch (tag) {
          case METADATA_TAG -> metadata = ListMeta.parseFrom(in.readBytes());
          case ITEM_TAG -> items.add(kind.parse(in.readBytes()));
          default -> in.skipField(tag);
        }
      }
    } catch (IOException e) {
      throw new BadInput("not a protobuf list of " + kind.plural() + ": " + e.getMessage(), e);
    }
    return new Page<>(metadata, items);
  }

  /** Frames objects that are already encoded as a protobuf list. */
  public static ByteString encode(Kind<?> kind, ListMeta metadata, List<ByteString> items) {
    int size = CodedOutputStream.computeMessageSize(1, metadata);
    for (ByteString item : items) {
      size += CodedOutputStream.computeBytesSize(2, item);
    }
    byte[] raw = new byte[size];
    CodedOutputStream out = CodedOutputStream.newInstance(raw);
    try {
      out.writeMessage(1, metadata);
      for (ByteString item : items) {
        out.writeBytes(2, item);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Envelope.wrap(
        kind.apiVersion(), kind.name() + "List", UnsafeByteOperations.unsafeWrap(raw));
  }
}
