package io.hollowmark.client.guard;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Response;
import io.hollowmark.client.ScriptedTransport;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForeignContentsTest {
  private final ScriptedTransport server = new ScriptedTransport();
  private final SimulatedLoop loop = new SimulatedLoop();
  private final ApiClient client = new ApiClient(server, loop);
  private final ObjectMeta namespace =
      ObjectMeta.newBuilder().setName("ns").putLabels(HollowLabels.RUN, "r").build();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      "name": "data"                                              | the ConfigMap ns/data
      "name": "kube-root-ca.crt"                                  |
      "name": "data", "ownerReferences": [{"uid": "u"}]           |
      "name": "data", "deletionTimestamp": "2025-01-01T00:00:00Z" |
      """)
  void onlyWhatSomeoneElseKeepsInANamespaceCounts(String metadata, String found) {
    Future<Optional<String>> foreign = ForeignContents.of(client, Kinds.NAMESPACE, namespace);

    answerConfigMaps(
        200,
        "{\"metadata\":{},\"items\":[{\"metadata\":{\"namespace\":\"ns\"," + metadata + "}}]}");

    assertThat(foreign.result()).isEqualTo(Optional.ofNullable(found));
    assertThat(server.sent)
        .allSatisfy(
            sent ->
                assertThat(sent.call().uri())
                    .contains("/namespaces/ns/", "hollowmark.io%2Frun%21%3Dr"));
  }

  @Test
  void namespaceThatCannotBeReadDoesNotCountAsEmpty() {
    Future<Optional<String>> foreign = ForeignContents.of(client, Kinds.NAMESPACE, namespace);

    answerConfigMaps(403, "");

    assertThat(ApiException.code(foreign.cause())).isEqualTo(403);
  }

  /** Every other kind has no objects. */
  private void answerConfigMaps(int code, String body) {
    server.sent.forEach(
        sent ->
            sent.answer()
                .complete(
                    sent.call().resource().equals("configmaps")
                        ? new Response(code, ByteString.copyFromUtf8(body), null)
                        : new Response(200, ByteString.copyFromUtf8("{\"metadata\":{}}"), null)));
  }
}
