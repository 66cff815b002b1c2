package io.hollowmark.apiserver.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.TestServer;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CustomResourcesTest {
  private static final String DEFINITIONS =
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  private static final String WIDGETS = "/apis/example.com/v1/widgets";
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void objectsAreDefaultedPrunedAndChecked() {
    define("{type: object, properties: {size: {type: integer, default: 1, maximum: 5}}}")
        .expect(201);
    assertThat(api.create(WIDGETS, "{metadata: {name: w}, spec: {odd: 1}}").json().get("spec"))
        .hasToString("{\"size\":1}");
    api.send("PATCH", WIDGETS + "/w", "{spec: {size: 6}}").expect(422, "spec.size");
  }

  @Test
  void transitionRulesPairListItemsByTheirKeys() {
    define(
            "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], items: {type: object, properties: {id: {type: string}, size: {type: integer}}, x-kubernetes-validations: [{rule: self.size >= oldSelf.size}]}}")
        .expect(201);
    api.create(WIDGETS, "{metadata: {name: w}, spec: [{id: a, size: 5}, {id: b, size: 1}]}");
    api.send("PATCH", WIDGETS + "/w", "{spec: [{id: b, size: 2}, {id: a, size: 5}]}").expect(200);
    api.send("PATCH", WIDGETS + "/w", "{spec: [{id: a, size: 4}]}")
        .expect(422, "spec[0]: Invalid value: \"object\": failed rule: self.size >= oldSelf.size");
  }

  @Test
  void aNewRulePassesOverAValueThatHasNotChanged() {
    define("{type: integer}").expect(201);
    api.create(WIDGETS, "{metadata: {name: w}, spec: 7}");
    api.send(
            "PATCH",
            DEFINITIONS + "/widgets.example.com",
            definition("{type: integer, x-kubernetes-validations: [{rule: self < 5}]}"))
        .expect(200);
    api.send("PATCH", WIDGETS + "/w", "{metadata: {labels: {a: b}}}").expect(200);
    api.send("PATCH", WIDGETS + "/w", "{spec: 6}").expect(422);
  }

  @Test
  void aRuleThatDoesNotCompileIsRefusedWithItsDefinition() {
    define("{type: integer, x-kubernetes-validations: [{rule: self <}]}")
        .expect(422, "properties[spec].x-kubernetes-validations[0].rule");
  }

  @Test
  void deletingTheDefinitionRemovesItsObjectsAndThenItself() {
    define("{type: integer}").expect(201);
    api.create(WIDGETS, "{metadata: {name: w}}");
    api.send("DELETE", DEFINITIONS + "/widgets.example.com", "").expect(200);
    api.advance(Duration.ofSeconds(2));
    api.get(WIDGETS).expect(404);
    define("{type: integer}").expect(201);
    api.get(WIDGETS + "/w").expect(404);
  }

  private TestServer.Answer define(String spec) {
    return api.send("POST", DEFINITIONS, definition(spec));
  }

  private static String definition(String spec) {
    return "{metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: "
        + spec
        + "}}}}]}}";
  }
}
