package io.hollowmark.apiserver.authorization.rbac;

import static io.hollowmark.apiserver.TestServer.DEFAULT;

import io.hollowmark.apiserver.TestServer;
import io.hollowmark.runtime.http.Connection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RbacAuthorizerTest {
  private static final String RBAC = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
  @AutoClose private final TestServer api = new TestServer();
  private final Connection bob = api.user("bob");

  @Test
  void aRuleHoldsInItsNamespaceUntilItIsRemoved() {
    grant("{verbs: [list], apiGroups: [''], resources: [pods]}");
    api.send(bob, "GET", DEFAULT + "/pods", "").expect(200);
    api.send(bob, "GET", "/api/v1/pods", "")
        .expect(
            403,
            "pods is forbidden: User \"bob\" cannot list resource \"pods\" in API group \"\" at the cluster scope");
    api.send("DELETE", RBAC + "/roles/own", "").expect(200);
    api.send(bob, "GET", DEFAULT + "/pods", "")
        .expect(403, "RBAC: role.rbac.authorization.k8s.io \"own\" not found");
  }

  @Test
  void aUserGrantsOnlyWhatItHoldsOrMayBind() {
    grant(
        "{verbs: [create], apiGroups: ['*'], resources: [roles, rolebindings]}, {verbs: [bind], apiGroups: ['*'], resources: [clusterroles], resourceNames: [view]}");
    api.send(
            bob,
            "POST",
            RBAC + "/roles",
            "{metadata: {name: r}, rules: [{verbs: [get, list], apiGroups: [''], resources: [pods]}]}")
        .expect(403, "{APIGroups:[\"\"], Resources:[\"pods\"], Verbs:[\"get\" \"list\"]}");
    api.send(
            bob,
            "POST",
            RBAC + "/rolebindings",
            "{metadata: {name: b}, roleRef: {kind: ClusterRole, name: cluster-admin}}")
        .expect(403, "not currently held");
    api.send(
            bob,
            "POST",
            RBAC + "/rolebindings",
            "{metadata: {name: b}, roleRef: {kind: ClusterRole, name: view}}")
        .expect(201);
    api.send("PATCH", RBAC + "/rolebindings/b", "{roleRef: {name: edit}}")
        .expect(422, "cannot change roleRef");
  }

  @Test
  void theSchedulersOwnUserMayBindPodsButNotReadSecrets() {
    api.create(DEFAULT + "/pods", TestServer.POD);
    Connection scheduler = api.user("system:kube-scheduler");
    api.send(
            scheduler,
            "POST",
            DEFAULT + "/pods/p/binding",
            "{metadata: {name: p}, target: {name: n1}}")
        .expect(201);
    api.send(scheduler, "GET", DEFAULT + "/secrets", "").expect(403);
  }

  private void grant(String rules) {
    api.create(RBAC + "/roles", "{metadata: {name: own}, rules: [" + rules + "]}");
    api.create(
        RBAC + "/rolebindings",
        "{metadata: {name: own}, roleRef: {kind: Role, name: own}, subjects: [{kind: User, name: bob}]}");
  }
}
