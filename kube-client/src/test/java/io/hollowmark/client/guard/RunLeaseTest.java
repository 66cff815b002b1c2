package io.hollowmark.client.guard;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.ScriptedTransport;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunLeaseTest {
  private final SimulatedLoop loop = new SimulatedLoop();
  private final ScriptedTransport server = new ScriptedTransport();
  private final RunLease lease =
      new RunLease(new ApiClient(server, loop), "mine", new HolderIdentity("me"));
  private final List<String> deadRuns = new ArrayList<>();

  @Test
  void freeLeaseIsCreatedAndLostOnceAnotherRunHasIt() {
    Future<Void> acquired = acquire();
    answer(404, "");
    assertThat(server.last().call().verb()).isEqualTo(Call.Verb.POST);
    answer(201, held("me", 0));
    assertThat(acquired.succeeded()).isTrue();

    loop.advance(Duration.ofSeconds(10));
    answer(200, held("other", 0));

    assertThat(lease.lost().cause()).hasMessageContaining("was taken away");
  }

  @Test
  void leaseThatIsBeingRenewedIsRefusedWithoutAWrite() {
    Future<Void> acquired = acquire();
    answer(200, held("other", 0));
    answerList(0);
    loop.advance(Duration.ofSeconds(2));
    answerList(1);

    assertThat(acquired.cause())
        .isInstanceOf(CannotRun.class)
        .hasMessageContaining("the run theirs");
    assertThat(server.sent).allMatch(sent -> sent.call().verb().method().equals("GET"));
  }

  @Test
  void silentLeaseIsTakenAfterTwentyFiveSecondsAndItsRunIsNamed() {
    Future<Void> acquired = acquire();
    answer(200, held("other", 0));
    for (int second = 0; second < 25; second += 2) {
      answerList(0);
      loop.advance(Duration.ofSeconds(2));
    }
    assertThat(deadRuns).isEmpty();

    answerList(0);
    assertThat(server.last().call().verb()).isEqualTo(Call.Verb.PUT);
    answer(200, held("me", 1));

    assertThat(deadRuns).containsExactly("theirs");
    assertThat(acquired.succeeded()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"me, DELETE", "other, GET"})
  void releaseDeletesOnlyOurOwnLease(String holder, Call.Verb last) {
    lease.release();
    answer(200, held(holder, 0));

    assertThat(server.last().call().verb()).isEqualTo(last);
  }

  private Future<Void> acquire() {
    return lease.acquire(run -> Future.succeededFuture(deadRuns.add(run)).mapEmpty());
  }

  private void answer(int code, String json) {
    server.answer(code, json, null);
  }

  private void answerList(int renewedAt) {
    answer(200, "{\"metadata\":{},\"items\":[" + held("other", renewedAt) + "]}");
  }

  private static String held(String holder, int renewedAt) {
    return """
        {"metadata": {"name": "hollowmark-run", "namespace": "kube-system", "uid": "u", "labels": {"hollowmark.io/run": "theirs"}},
         "spec": {"holderIdentity": "%s", "renewTime": "2025-01-01T00:00:0%d.000000Z"}}
        """
        .formatted(holder, renewedAt);
  }
}
