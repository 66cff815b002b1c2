package io.hollowmark.apiserver.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.TestServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void everyResourceThatItSaysCanBeListedCanBe() {
    List<String> roots = new ArrayList<>(List.of("/api/v1"));
    api.get("/apis")
        .json()
        .get("groups")
        .forEach(
            group -> roots.add("/apis/" + group.at("/preferredVersion/groupVersion").asText()));
    List<String> paths =
        roots.stream()
            .flatMap(
                root ->
                    api.get(root)
                        .json()
                        .get("resources")
                        .valueStream()
                        .filter(resource -> resource.get("verbs").toString().contains("list"))
                        .map(resource -> root + "/" + resource.get("name").asText()))
            .toList();
    assertThat(paths)
        .contains("/api/v1/pods", "/apis/apps/v1/daemonsets")
        .allSatisfy(path -> api.get(path).expect(200));
  }

  @Test
  void aLocalAccessReviewIsNamespaced() {
    assertThat(api.get("/apis/authorization.k8s.io/v1").json().get("resources"))
        .filteredOn(resource -> resource.get("namespaced").asBoolean())
        .extracting(resource -> resource.get("name").asText())
        .containsExactly("localsubjectaccessreviews");
  }
}
