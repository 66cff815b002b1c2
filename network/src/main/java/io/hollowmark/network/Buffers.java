package io.hollowmark.network;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.hollowmark.runtime.http.Headers;
import io.netty.buffer.Unpooled;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.buffer.BufferInternal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Converts between Vert.x's bytes and headers and ours. */
final class Buffers {
  private Buffers() {}

  static ByteString bytes(Buffer buffer) {
    return UnsafeByteOperations.unsafeWrap(buffer.getBytes());
  }

  static Buffer buffer(List<ByteString> parts) {
    int size = 0;
    for (ByteString part : parts) {
      size += part.size();
    }
    ByteBuffer all = ByteBuffer.allocate(size);
    parts.forEach(part -> part.copyTo(all));
    return BufferInternal.buffer(Unpooled.wrappedBuffer(all.array()));
  }

  /** Without HTTP/2's pseudo-headers. */
  static Headers headers(MultiMap headers) {
    List<Map.Entry<String, String>> entries = new ArrayList<>();
    for (Map.Entry<String, String> header : headers) {
      String name = header.getKey();
      if (!name.startsWith(":")) {
        entries.add(Map.entry(Ascii.toLowerCase(name), header.getValue()));
      }
    }
    return new Headers(entries);
  }
}
