package io.hollowmark.kube.wire;

import io.hollowmark.kube.failure.BadInput;

/** One field of a JSON object has the wrong type or an unreadable value. */
public final class BadField extends BadInput {
  private final transient FieldPath path;

  public BadField(FieldPath path, String problem) {
    super(path.parent() == null ? problem : path + ": " + problem);
    this.path = path;
  }

  public FieldPath path() {
    return path;
  }
}
