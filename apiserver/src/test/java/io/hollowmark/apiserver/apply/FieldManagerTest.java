package io.hollowmark.apiserver.apply;

import static io.hollowmark.apiserver.TestServer.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.TestServer;
import io.hollowmark.kube.patch.PatchType;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FieldManagerTest {
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void repeatedApplyWritesNothingHoweverMuchLaterItComes() {
    // The server fills a protocol into this list, which an apply replaces as a whole.
    String endpoints =
        "kind: Endpoints, subsets: [{addresses: [{ip: 240.0.0.2}], ports: [{port: 80}]}]";
    String first = apply("/endpoints/e?fieldManager=a", endpoints).expect(201).text();
    api.advance(Duration.ofSeconds(5));
    assertThat(apply("/endpoints/e?fieldManager=a", endpoints).text()).isEqualTo(first);
  }

  @Test
  void anotherManagersFieldIsTakenOnlyByForce() {
    apply("/configmaps/m?fieldManager=a", "kind: ConfigMap, data: {k: one, l: one}").expect(201);
    apply("/configmaps/m?fieldManager=b", "kind: ConfigMap, data: {k: two}").expect(409, ".data.k");
    apply("/configmaps/m?fieldManager=b&force=true", "kind: ConfigMap, data: {k: two}").expect(200);
    assertThat(apply("/configmaps/m?fieldManager=a", "kind: ConfigMap").json().get("data"))
        .hasToString("{\"k\":\"two\"}");
  }

  private TestServer.Answer apply(String path, String fields) {
    return api.send(
        "PATCH",
        DEFAULT + path,
        "{apiVersion: v1, " + fields + "}",
        "content-type",
        PatchType.APPLY.contentType());
  }
}
