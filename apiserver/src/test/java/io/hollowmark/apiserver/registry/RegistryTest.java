package io.hollowmark.apiserver.registry;

import static io.hollowmark.apiserver.TestServer.DEFAULT;

import io.hollowmark.apiserver.TestServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RegistryTest {
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void aFinalizerKeepsADeletedObjectUntilItIsRemoved() {
    api.create(DEFAULT + "/configmaps", "{metadata: {name: m, finalizers: [example.com/a]}}");
    api.send("DELETE", DEFAULT + "/configmaps/m", "").expect(200, "deletionTimestamp");
    api.send("PATCH", DEFAULT + "/configmaps/m", "{metadata: {finalizers: null}}").expect(200);
    api.get(DEFAULT + "/configmaps/m").expect(404);
  }

  @Test
  void anUpdateOfAnOlderVersionConflicts() {
    String stale = api.create(DEFAULT + "/configmaps", "{metadata: {name: m}}").text();
    api.send("PATCH", DEFAULT + "/configmaps/m", "{data: {a: b}}").expect(200);
    api.send("PUT", DEFAULT + "/configmaps/m", stale).expect(409);
  }

  @Test
  void aServicesAddressIsFreeAgainOnceItIsDeleted() {
    String spec = "}, spec: {clusterIP: 10.96.0.9, ports: [{port: 80}]}}";
    api.create(DEFAULT + "/services", "{metadata: {name: a" + spec);
    api.send("POST", DEFAULT + "/services", "{metadata: {name: b" + spec).expect(422);
    api.send("DELETE", DEFAULT + "/services/a", "").expect(200);
    api.create(DEFAULT + "/services", "{metadata: {name: b" + spec);
  }
}
