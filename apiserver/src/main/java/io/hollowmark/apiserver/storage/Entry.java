package io.hollowmark.apiserver.storage;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.PartialObjectMetadata;
import java.io.IOException;
import java.io.UncheckedIOException;

/** One version of a stored object: its protobuf bytes, and what selectors read. Immutable. */
public final class Entry {
  private static final int METADATA_TAG = 10;

  private final String key;
  private final long revision;
  private final byte[] bytes;
  private final SelectableFields selectable;

  /**
   * Writes the revision into the object's metadata, without decoding the rest.
   *
   * @param revision 0 for an object that a dry run made, which gets no resource version
   * @param object starts with its metadata, which has no resource version
   */
  public Entry(String key, long revision, ByteString object, SelectableFields selectable) {
    this.key = key;
    this.revision = revision;
    this.bytes = revision == 0 ? object.toByteArray() : stamped(object, Long.toString(revision));
    this.selectable = selectable;
  }

  /** {@code NAMESPACE/NAME}, or the bare name of an object outside namespaces. */
  public String key() {
    return key;
  }

  public String namespace() {
    return key.substring(0, Math.max(0, key.indexOf('/')));
  }

  public String name() {
    return key.substring(key.indexOf('/') + 1);
  }

  public long revision() {
    return revision;
  }

  public ByteString bytes() {
    return UnsafeByteOperations.unsafeWrap(bytes);
  }

  public SelectableFields selectable() {
    return selectable;
  }

  /** The same object under another revision. */
  public Entry at(long otherRevision) {
    ByteString unversioned =
        PartialObjectMetadata.newBuilder()
            .setMetadata(metadata().toBuilder().clearResourceVersion())
            .build()
            .toByteString();
    return new Entry(
        key,
        otherRevision,
        unversioned.concat(bytes().substring(metadataField(bytes()).size())),
        selectable);
  }

  /** Decodes the metadata alone. */
  public ObjectMeta metadata() {
    try {
      return ObjectMeta.parseFrom(metadata(bytes()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The start of an encoded object, which is an encoded object that has only its metadata. */
  public static ByteString metadataField(ByteString object) {
    return object.substring(0, CodedOutputStream.computeBytesSize(1, metadata(object)));
  }

  private static ByteString metadata(ByteString object) {
    try {
      CodedInputStream in = object.newCodedInput();
      in.enableAliasing(true);
      checkArgument(in.readTag() == METADATA_TAG, "a stored object starts with its metadata");
      return in.readBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] stamped(ByteString object, String version) {
    ByteString metadata = metadata(object);
    ByteString rest = object.substring(CodedOutputStream.computeBytesSize(1, metadata));
    int size =
        metadata.size()
            + CodedOutputStream.computeStringSize(ObjectMeta.RESOURCEVERSION_FIELD_NUMBER, version);
    byte[] whole =
        new byte[1 + CodedOutputStream.computeUInt32SizeNoTag(size) + size + rest.size()];
    CodedOutputStream out = CodedOutputStream.newInstance(whole);
    try {
      out.writeUInt32NoTag(METADATA_TAG);
      out.writeUInt32NoTag(size);
      out.writeRawBytes(metadata);
      out.writeString(ObjectMeta.RESOURCEVERSION_FIELD_NUMBER, version);
      out.writeRawBytes(rest);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return whole;
  }
}
