package io.hollowmark.kube.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterators;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/**
 * A list, or one page of it. Every list kind has the same layout, so one reader serves them all.
 */
public final class ListPage {
  private static final int METADATA_TAG = 10;
  private static final int ITEM_TAG = 18;

  private ListPage() {}

  /**
   * Hands over each object as it is decoded. A server may ignore a list's limit, and 150,000 whole
   * pods take a gigabyte.
   */
  public static <T extends Message> ListMeta decode(
      Kind<T> kind, ByteString body, Consumer<T> each) {
    if (!Envelope.isWrapped(body)) {
      JsonNode tree = Json.parse(body);
      tree.path("items").forEach(item -> each.accept(FromJson.LENIENT.object(kind, item)));
      return (ListMeta)
          FromJson.LENIENT.read(ListMeta.newBuilder(), tree.path("metadata"), FieldPath.ROOT);
    }
    ListMeta metadata = ListMeta.getDefaultInstance();
    CodedInputStream in = Envelope.open(body).getRaw().newCodedInput();
    try {
      for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
        switch (tag) {
          case METADATA_TAG -> metadata = ListMeta.parseFrom(in.readBytes());
          case ITEM_TAG -> each.accept(kind.parse(in.readBytes()));
          default -> in.skipField(tag);
        }
      }
    } catch (IOException e) {
      throw new BadInput("not a protobuf list of " + kind.plural() + ": " + e.getMessage(), e);
    }
    return metadata;
  }

  /**
   * Frames objects that are already encoded as a protobuf list, in parts, so that the whole is
   * never in memory.
   */
  public static Iterator<ByteString> parts(
      Kind<?> kind, ListMeta metadata, List<ByteString> items) {
    ByteString head =
        Envelope.fieldStart(METADATA_TAG, metadata.getSerializedSize())
            .concat(metadata.toByteString());
    long size = head.size();
    for (ByteString item : items) {
      size += CodedOutputStream.computeBytesSize(2, item);
    }
    return Iterators.concat(
        Iterators.singletonIterator(
            Envelope.start(kind.apiVersion(), kind.name() + "List", size).concat(head)),
        Iterators.transform(
            items.iterator(), item -> Envelope.fieldStart(ITEM_TAG, item.size()).concat(item)));
  }
}
