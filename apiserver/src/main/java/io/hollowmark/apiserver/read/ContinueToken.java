package io.hollowmark.apiserver.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.ListMeta;
import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.kube.failure.BadInput;
import java.util.Base64;
import java.util.List;

/**
 * Where a paged list goes on. It holds no server's state, so any server on the same store can read
 * it.
 *
 * @param revision 0 for whatever is current
 * @param remaining how many objects are left, or -1 if they were not counted
 */
record ContinueToken(long revision, long remaining, String lastKey) {
  static ContinueToken parse(String text) {
    try {
      List<String> parts =
          Splitter.on(' ')
              .limit(3)
              .splitToList(new String(Base64.getUrlDecoder().decode(text), UTF_8));
      return new ContinueToken(
          Long.parseLong(parts.get(0)), Long.parseLong(parts.get(1)), parts.get(2));
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new BadInput("invalid continue token", e);
    }
  }

  String text() {
    return Base64.getUrlEncoder()
        .withoutPadding()
        .encodeToString((revision + " " + remaining + " " + lastKey).getBytes(UTF_8));
  }

  /** The 410, with a token that goes on from the same key at the current revision. */
  ApiException expired() {
    Status status =
        new ApiException(
                410,
                "Expired",
                "The provided continue parameter is too old to display a consistent list result. Start a new list, or use the continue token in this response for the rest of an inconsistent one.")
            .status();
    return new ApiException(
        status.toBuilder()
            .setMetadata(
                ListMeta.newBuilder().setContinue(new ContinueToken(0, -1, lastKey).text()))
            .build());
  }
}
