package io.hollowmark.client.informer;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The watch events that were decoded last, by the identity of their bytes. A server in this process
 * hands the same bytes to all its watchers, which then share one decoded object. Safe for any
 * thread.
 */
final class DecodedEvents {
  private static final int SLOTS = 1 << 10;

  /** One event, whose type is not {@code ERROR}. */
  record Decoded(ByteString frame, Kind<?> kind, String type, Message object) {}

  private static final AtomicReferenceArray<@Nullable Decoded> RECENT =
      new AtomicReferenceArray<>(SLOTS);

  private DecodedEvents() {}

  static @Nullable Decoded find(ByteString frame, Kind<?> kind) {
    Decoded known = RECENT.get(slot(frame));
    return known != null && isSame(known.frame(), frame) && isSame(known.kind(), kind)
        ? known
        : null;
  }

  static void add(Decoded event) {
    RECENT.lazySet(slot(event.frame()), event);
  }

  private static boolean isSame(Object one, Object other) {
    return one == other;
  }

  private static int slot(ByteString frame) {
    return System.identityHashCode(frame) & (SLOTS - 1);
  }
}
