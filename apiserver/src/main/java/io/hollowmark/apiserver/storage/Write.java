package io.hollowmark.apiserver.storage;

import com.google.protobuf.ByteString;

/**
 * A write that happens only if the object is still as the writer read it.
 *
 * @param expected the revision that was read; 0 if the object must not exist
 * @param object without its resource version; for a removal, the last state that watchers see
 */
public record Write(
    String resource,
    String key,
    long expected,
    ByteString object,
    SelectableFields selectable,
    boolean removal) {
  public Entry at(long revision) {
    return new Entry(key, revision, object, selectable);
  }
}
