package io.hollowmark.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.CredentialSource;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.runtime.simulation.Simulation;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AuthenticatedConnectionTest {
  private final CertificateAuthority authority = CertificateAuthority.create();
  private final Simulation simulation = new Simulation(1, Duration.ZERO);
  private final SimulatedLoop loop = simulation.newLoop();
  private final HeldRequests server = new HeldRequests();
  private final URI address = simulation.serve(server, loop, authority.trust()).address();
  private final List<Credentials> rejected = new ArrayList<>();
  private Future<Credentials> current = Future.succeededFuture(Credentials.ofToken("first"));
  private final ApiClient client =
      ApiClient.connect(
          simulation,
          ClusterAccess.of(
              address,
              null,
              new CredentialSource() {
                @Override
                public Future<Credentials> current(Loop on) {
                  return current;
                }

                @Override
                public Credentials latest() {
                  return Credentials.ofToken("first");
                }

                @Override
                public void rejected(Credentials credentials) {
                  rejected.add(credentials);
                }
              }),
          "test");

  @Test
  void eachRequestCarriesTheCurrentTokenAndOnlyA401RejectsIt() {
    send();
    assertThat(server.last().header("authorization")).isEqualTo("Bearer first");
    server.response().send(403, Headers.NONE, ByteString.EMPTY);

    current = Future.succeededFuture(Credentials.ofToken("second"));
    send();
    assertThat(server.last().header("authorization")).isEqualTo("Bearer second");
    server.response().send(401, Headers.NONE, ByteString.EMPTY);
    loop.advance(Duration.ZERO);

    assertThat(rejected).extracting(Credentials::token).containsExactly("second");
  }

  @Test
  void newCertificateGetsANewConnectionAndEndsTheOldOne() {
    useCertificateOf("before");
    Future<Response> old = send();
    useCertificateOf("after");
    send();

    assertThat(server.requests)
        .extracting(request -> request.peer().commonName())
        .containsExactly("before", "after");
    assertThat(server.last().header("authorization")).isNull();
    assertThat(old.cause()).isInstanceOf(IOException.class);
  }

  @Test
  void closedConnectionIsNotReopenedByANewCertificate() {
    client.transport().close();
    useCertificateOf("after");

    assertThat(send().cause()).hasMessageContaining("closed");
    assertThat(server.requests).isEmpty();
  }

  @Test
  void credentialsThatCannotBeHadFailTheRequestWithTheReason() {
    current = Future.failedFuture("the plugin exited with 1");

    assertThat(send().cause())
        .isInstanceOf(IOException.class)
        .hasMessageContaining("the plugin exited with 1");
    assertThat(server.requests).isEmpty();
  }

  @Test
  void requestThatTimedOutWaitingForCredentialsIsNeverSent() {
    Promise<Credentials> slow = Promise.promise();
    current = slow.future();
    Future<Response> answer = send();
    loop.advance(Duration.ofMinutes(2));
    slow.complete(Credentials.ofToken("late"));
    loop.advance(Duration.ofMinutes(2));

    assertThat(answer.failed()).isTrue();
    assertThat(server.requests).isEmpty();
  }

  private void useCertificateOf(String user) {
    current = Future.succeededFuture(Credentials.of(authority.client(user, List.of())));
  }

  @CanIgnoreReturnValue
  private Future<Response> send() {
    Future<Response> answer = client.send(Call.path("/version"));
    loop.advance(Duration.ZERO);
    return answer;
  }
}
