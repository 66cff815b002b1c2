package io.hollowmark.apiserver.schema;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.apiserver.TestServer;
import org.junit.jupiter.api.Test;

class TypeSchemasTest {
  @Test
  void everyReferenceResolvesAndListsHaveTheirMergeKeys() {
    try (TestServer api = new TestServer()) {
      JsonNode document = api.get("/openapi/v3/apis/apps/v1").json();
      assertThat(document.findValuesAsText("$ref"))
          .isNotEmpty()
          .allMatch(reference -> document.at(reference.substring(1)).isObject());
      assertThat(
              document
                  .at(
                      "/components/schemas/io.k8s.api.core.v1.PodSpec/properties/containers/x-kubernetes-patch-merge-key")
                  .asText())
          .isEqualTo("name");
    }
  }
}
