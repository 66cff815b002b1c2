package io.hollowmark.client.leaderelection;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ScriptedTransport;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LeaderElectorTest {
  private static final String FREE =
      "{\"kind\": \"Lease\", \"metadata\": {\"namespace\": \"kube-system\", \"name\": \"l\"}}";

  private final SimulatedLoop loop = new SimulatedLoop();
  private final ScriptedTransport server = new ScriptedTransport();
  private final LeaderElector lease =
      new LeaderElector(new ApiClient(server, loop), "l", RandomStreams.of(1));

  @ParameterizedTest
  @ValueSource(ints = {401, 403})
  void leaderStopsOnlyAfterTenSecondsOfRefusals(int code) {
    Future<Void> acquired = lease.acquire();
    grant();
    assertThat(acquired.succeeded()).isTrue();

    refuse(code, 4);
    loop.advance(Duration.ofSeconds(2));
    grant();
    refuse(code, 4);
    assertThat(lease.lost().isComplete()).isFalse();

    refuse(code, 1);
    assertThat(lease.lost().cause()).hasMessage("the server answered " + code);
  }

  @ParameterizedTest
  @ValueSource(ints = {401, 403})
  void refusalAtTheStartIsFinal(int code) {
    Future<Void> acquired = lease.acquire();
    server.answer(code, "", null);

    assertThat(acquired.cause()).hasMessage("the server answered " + code);
  }

  private void grant() {
    server.answer(200, FREE, null);
    server.answer(200, FREE, null);
  }

  private void refuse(int code, int renewals) {
    for (int i = 0; i < renewals; i++) {
      loop.advance(Duration.ofSeconds(2));
      server.answer(code, "", null);
    }
  }
}
