package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.runtime.loop.Future;

/**
 * Changes or refuses writes. It runs on the server's loop, and again if a write has to start over.
 * It refuses by throwing an {@link ApiException}, or by failing with one.
 */
public interface AdmissionPlugin {
  /** Asked for every write, so it must be cheap. */
  boolean handles(AdmissionRequest request);

  /** Runs before the object is validated, and returns it with the plugin's changes. */
  default Future<Message> mutate(AdmissionRequest request) {
    return succeededFuture(request.object());
  }

  /** Runs on the final object, just before it is stored. */
  default Future<Void> validate(AdmissionRequest request) {
    return succeededFuture();
  }
}
