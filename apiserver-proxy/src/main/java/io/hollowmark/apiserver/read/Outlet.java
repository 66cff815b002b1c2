package io.hollowmark.apiserver.read;

import com.google.protobuf.ByteString;
import java.util.List;

/** The connection that a watch writes to. */
interface Outlet {
  /**
   * Sends the headers. {@code drained} runs whenever there is room again, and {@code closed} if the
   * caller goes away.
   */
  void open(Runnable drained, Runnable closed);

  void write(List<ByteString> frames);

  boolean full();

  void end();

  /** Ends it without waiting for what is queued. */
  void abort();
}
