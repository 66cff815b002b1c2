package io.hollowmark.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.Envelope;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A server's whole answer. {@code retryAfter} is null unless it sent that header. */
public record Response(int code, ByteString body, @Nullable Duration retryAfter) {
  public boolean ok() {
    return code >= 200 && code < 300;
  }

  public <T extends Message> T as(Kind<T> kind) {
    return Envelope.decode(kind, body);
  }
}
