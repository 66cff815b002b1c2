package io.hollowmark.conformance.nodes;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Interrupted;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** Takes a response on a socket's loop, and gives it part by part to a thread that may block. */
final class QueuedResponse implements ResponseWriter {
  /**
   * One call of the writer.
   *
   * @param code 0 unless this part starts the response
   * @param streamed empty unless this part is a piece of a stream
   */
  record Part(int code, ByteString streamed, boolean last, Consumer<ResponseWriter> write) {}

  private final BlockingQueue<Part> parts = new LinkedBlockingQueue<>();
  private int code;
  private boolean ended;

  /** Blocks until there is a part. */
  @CanIgnoreReturnValue
  Part take() {
    try {
      Part part = parts.take();
      code = Math.max(code, part.code());
      ended = part.last();
      return part;
    } catch (InterruptedException e) {
      throw new Interrupted();
    }
  }

  /** 0 until the start of the response has been taken. */
  int code() {
    return code;
  }

  /** Whether the last part has been taken. */
  boolean ended() {
    return ended;
  }

  @Override
  public void send(int status, Headers headers, ByteString body) {
    parts.add(new Part(status, ByteString.EMPTY, true, to -> to.send(status, headers, body)));
  }

  @Override
  public void begin(int status, Headers headers) {
    parts.add(new Part(status, ByteString.EMPTY, false, to -> to.begin(status, headers)));
  }

  @Override
  public void write(List<ByteString> pieces) {
    ByteString bytes = ByteString.copyFrom(pieces);
    parts.add(new Part(0, bytes, false, to -> to.write(List.of(bytes))));
  }

  @Override
  public void end() {
    parts.add(new Part(0, ByteString.EMPTY, true, ResponseWriter::end));
  }

  @Override
  public void abort(Throwable cause) {
    parts.add(new Part(0, ByteString.EMPTY, true, to -> to.abort(cause)));
  }
}
