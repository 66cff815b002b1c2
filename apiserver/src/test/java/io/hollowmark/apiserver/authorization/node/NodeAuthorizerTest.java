package io.hollowmark.apiserver.authorization.node;

import static io.hollowmark.apiserver.TestServer.DEFAULT;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.TestServer;
import io.hollowmark.runtime.http.Connection;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class NodeAuthorizerTest {
  @AutoClose private final TestServer api = new TestServer();
  private final Connection node = api.user("system:node:n1", "system:nodes");

  @Test
  void aNodeReadsASecretOnlyWhileOneOfItsPodsNamesIt() {
    for (String name : List.of("a", "b")) {
      api.create(DEFAULT + "/secrets", "{metadata: {name: " + name + "}}");
    }
    runPodWith("a");
    api.send(node, "GET", DEFAULT + "/secrets/a", "").expect(200);
    api.send(api.user("system:node:n2", "system:nodes"), "GET", DEFAULT + "/secrets/a", "")
        .expect(403, "no relationship found between node 'n2'");
    api.send(node, "DELETE", DEFAULT + "/pods/p?gracePeriodSeconds=0", "").expect(200);
    runPodWith("b");
    api.send(node, "GET", DEFAULT + "/secrets/a", "").expect(403);
    api.send(node, "GET", DEFAULT + "/secrets/b", "").expect(200);
  }

  @Test
  void aNodeGetsTokensOnlyForItsPodsAndTheirAudiences() {
    String bound =
        "boundObjectRef: {apiVersion: v1, kind: Pod, name: p, uid: '" + runPodWith("a") + "'}";
    String tokens = DEFAULT + "/serviceaccounts/default/token";
    api.send(node, "POST", tokens, "{spec: {" + bound + "}}").expect(201);
    api.send(node, "POST", tokens, "{spec: {}}")
        .expect(403, "node requested token not bound to a pod");
    api.send(node, "POST", tokens, "{spec: {audiences: [vault], " + bound + "}}")
        .expect(403, "audience \"vault\" not found");
  }

  @Test
  void aNodeWritesOnlyItsOwnNodeAndNotItsTaints() {
    api.send(node, "POST", "/api/v1/nodes", "{metadata: {name: n2}}")
        .expect(403, "is not allowed to modify node \"n2\"");
    api.send(node, "POST", "/api/v1/nodes", "{metadata: {name: n1}}").expect(201);
    api.send(node, "PATCH", "/api/v1/nodes/n1", "{spec: {taints: []}}")
        .expect(403, "is not allowed to modify taints");
  }

  @CanIgnoreReturnValue
  private String runPodWith(String secret) {
    return api.create(
            DEFAULT + "/pods",
            "{metadata: {name: p}, spec: {nodeName: n1, imagePullSecrets: [{name: "
                + secret
                + "}], containers: [{name: c, image: i}]}}")
        .at("/metadata/uid");
  }
}
