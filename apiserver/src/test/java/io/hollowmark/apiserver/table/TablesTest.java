package io.hollowmark.apiserver.table;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.TestServer;
import io.hollowmark.kube.wire.Json;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TablesTest {
  @Test
  void aPodsRowHasKubectlsColumns() {
    try (TestServer api = new TestServer()) {
      api.create(TestServer.DEFAULT + "/pods", TestServer.POD);
      api.advance(Duration.ofSeconds(30));
      JsonNode table =
          api.send(
                  "GET",
                  TestServer.DEFAULT + "/pods",
                  "",
                  "accept",
                  "application/json;as=Table;v=v1;g=meta.k8s.io")
              .json();
      assertThat(table.at("/rows/0/cells").valueStream().map(JsonNode::asText).toList())
          .startsWith("p", "0/1", "Pending", "0", "30s");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        ".list[1].type | B",
        ".list[?(@.type==\"B\")].ok | yes",
        ".list[*].ok | no",
        ".labels.a\\.b/c | d",
        ".list[ | ''"
      })
  void customColumnsFollowAJsonPath(String path, String found) {
    assertThat(
            CustomColumns.first(
                    Json.parse(
                        "{\"list\":[{\"type\":\"A\",\"ok\":\"no\"},{\"type\":\"B\",\"ok\":\"yes\"}],\"labels\":{\"a.b/c\":\"d\"}}"),
                    path)
                .asText())
        .isEqualTo(found);
  }
}
