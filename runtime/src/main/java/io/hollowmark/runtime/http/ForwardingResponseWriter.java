package io.hollowmark.runtime.http;

import com.google.protobuf.ByteString;
import java.util.List;

/** Passes a response on, and lets a subclass hear its status code first. */
public abstract class ForwardingResponseWriter implements ResponseWriter {
  private final ResponseWriter next;

  protected ForwardingResponseWriter(ResponseWriter next) {
    this.next = next;
  }

  protected abstract void answering(int code);

  @Override
  public void send(int code, Headers headers, ByteString body) {
    answering(code);
    next.send(code, headers, body);
  }

  @Override
  public void begin(int code, Headers headers) {
    answering(code);
    next.begin(code, headers);
  }

  @Override
  public void write(List<ByteString> parts) {
    next.write(parts);
  }

  @Override
  public boolean full() {
    return next.full();
  }

  @Override
  public void end() {
    next.end();
  }

  @Override
  public void abort(Throwable cause) {
    next.abort(cause);
  }
}
