package io.hollowmark.apiserver.storage.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.SelectableFields;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.loop.CannotRun;
import java.io.UncheckedIOException;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Where things are in etcd. Stored data outlives releases: a change here needs a new format
 * version, and a migration.
 */
final class KeyLayout {
  static final String VERSION = "1";
  static final ByteSequence ROOT = bytes("/hollowmark/");
  static final ByteSequence AFTER_ROOT = bytes("/hollowmark0");
  static final ByteSequence FORMAT = bytes("/hollowmark/format");

  /**
   * Written with each deletion, so that every server can show its watchers the object's last state.
   */
  static final ByteSequence REMOVED = bytes("/hollowmark/v1/removed");

  static final ByteSequence OBJECTS = bytes("/hollowmark/v1/objects/");
  static final ByteSequence AFTER_OBJECTS = bytes("/hollowmark/v1/objects0");

  private KeyLayout() {}

  /** An object's resource, and its key within that. */
  record Address(String resource, String key) {
    /** Null for a key that is not an object's. */
    static @Nullable Address of(KeyValue stored) {
      String path =
          stored.getKey().startsWith(OBJECTS)
              ? stored.getKey().substring(OBJECTS.size()).toString(UTF_8)
              : "";
      int slash = path.indexOf('/');
      return slash < 0 ? null : new Address(path.substring(0, slash), path.substring(slash + 1));
    }

    ByteSequence bytes() {
      return OBJECTS.concat(KeyLayout.bytes(resource + "/" + key));
    }

    /** Refuses a value that is not an object. */
    Entry entry(
        long revision,
        ByteSequence value,
        BiFunction<String, ByteString, SelectableFields> selectable) {
      ByteString object = UnsafeByteOperations.unsafeWrap(value.getBytes());
      try {
        return new Entry(key, revision, object, selectable.apply(resource, object));
      } catch (BadInput | IllegalArgumentException | UncheckedIOException e) {
        throw new CannotRun(
            "etcd's key " + bytes().toString(UTF_8) + " does not hold an object: " + e.getMessage(),
            e);
      }
    }
  }

  static ByteSequence bytes(String text) {
    return ByteSequence.from(text, UTF_8);
  }
}
