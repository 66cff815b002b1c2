package io.hollowmark.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.http.Body;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.loop.Loop;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class HttpServerAdapterTest {
  private static final int LIMIT = 4;

  @AutoClose final Environment environment = new RealEnvironment();
  private final Loop loop = environment.newLoop();

  @Test
  void bodyThatIsDeclaredTooLargeIsRefusedBeforeItIsSent() throws IOException {
    assertThat(statusOf("Content-Length: 5\r\n\r\n")).contains(" 413 ");
  }

  @Test
  void chunkedBodyIsRefusedOnceItPassesTheLimit() throws IOException {
    assertThat(statusOf("Transfer-Encoding: chunked\r\n\r\n5\r\n12345\r\n")).contains(" 413 ");
  }

  @Test
  void bodyAtTheLimitIsRead() throws IOException {
    assertThat(statusOf("Content-Length: 4\r\n\r\n1234")).contains(" 200 ");
  }

  private String statusOf(String headersAndBody) throws IOException {
    RequestHandler handler =
        (request, response) -> {
          request
              .body()
              .read(LIMIT)
              .onComplete(
                  body -> response.send(200, Headers.NONE, body),
                  failure ->
                      response.send(
                          failure instanceof Body.TooLarge ? 413 : 400,
                          Headers.NONE,
                          ByteString.EMPTY));
          return Exchange.DONE;
        };
    ListenOptions options = new ListenOptions("127.0.0.1", 0, "127.0.0.1", null);
    int port = loop.await(() -> environment.listen(handler, loop, options)).address().getPort();
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.setSoTimeout(20_000);
      socket
          .getOutputStream()
          .write(("POST / HTTP/1.1\r\nHost: here\r\n" + headersAndBody).getBytes(UTF_8));
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }
  }
}
