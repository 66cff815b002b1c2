package io.hollowmark.apiserver.store;

import com.google.protobuf.ByteString;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.kube.wire.WatchFrames;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One write. Each watch event that it causes is encoded once, however many watchers get it. */
public final class Change {
  private final Kind<?> kind;
  private final @Nullable Entry before;
  private final Entry after;
  private final boolean removal;
  private final Map<String, ByteString> frames = new HashMap<>(2);

  /** For a removal, {@code after} is the object's last state. */
  public Change(Kind<?> kind, @Nullable Entry before, Entry after, boolean removal) {
    this.kind = kind;
    this.before = before;
    this.after = after;
    this.removal = removal;
  }

  @Nullable Entry before() {
    return before;
  }

  Entry after() {
    return after;
  }

  boolean removal() {
    return removal;
  }

  /** The event that a watcher of this selection gets, if any. */
  public @Nullable ByteString frame(Selection selection, boolean protobuf) {
    boolean was = selection.matches(before);
    boolean is = !removal && selection.matches(after);
    if (!was && !is) {
      return null;
    }
    String type = !is ? "DELETED" : was ? "MODIFIED" : "ADDED";
    return frames.computeIfAbsent(protobuf ? type : "json " + type, key -> encode(type, protobuf));
  }

  void forgetFrames() {
    frames.clear();
  }

  private ByteString encode(String type, boolean protobuf) {
    if (protobuf) {
      return WatchFrames.encode(type, Envelope.wrap(kind.apiVersion(), kind.name(), after.bytes()));
    }
    return Json.bytes(
            Json.object()
                .put("type", type)
                .set("object", ToJson.object(kind, kind.parse(after.bytes()))))
        .concat(ByteString.copyFromUtf8("\n"));
  }
}
