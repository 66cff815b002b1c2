package io.hollowmark.apiserver.authorization;

import io.hollowmark.apiserver.TestServer;
import io.hollowmark.runtime.http.Connection;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ImpersonationTest {
  private static final String WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  private static final String RBAC = "/apis/rbac.authorization.k8s.io/v1";
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void administratorTakesOnAnyIdentity() {
    api.send(
            "POST",
            WHO_AM_I,
            "{}",
            "impersonate-user",
            "system:serviceaccount:a:b",
            "impersonate-uid",
            "u-1",
            "impersonate-extra-a%2fb",
            "c")
        .expect(201, "system:serviceaccounts:a", "u-1", "\"a/b\":[\"c\"]");
    api.send("POST", WHO_AM_I, "{}", "impersonate-group", "g").expect(400);
  }

  @Test
  void eachPartOfTheIdentityNeedsItsOwnRule() {
    api.create(
        RBAC + "/clusterroles",
        "{metadata: {name: r}, rules: [{verbs: [impersonate], apiGroups: [''], resources: [users], resourceNames: [alice]}]}");
    api.create(
        RBAC + "/clusterrolebindings",
        "{metadata: {name: r}, roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: bob}]}");
    Connection bob = api.user("bob");
    api.send(bob, "POST", WHO_AM_I, "{}", "impersonate-user", "alice").expect(201, "alice");
    api.send(bob, "POST", WHO_AM_I, "{}", "impersonate-user", "carol")
        .expect(403, "users \"carol\" is forbidden");
    api.send(
            bob,
            "POST",
            WHO_AM_I,
            "{}",
            "impersonate-user",
            "alice",
            "impersonate-group",
            "system:masters")
        .expect(403, "cannot impersonate resource \"groups\"");
    api.send(bob, "POST", WHO_AM_I, "{}", "impersonate-user", "system:serviceaccount:a:b")
        .expect(403, "\"serviceaccounts\" in API group \"\" in the namespace \"a\"");
  }

  @Test
  void alwaysAllowRefusesNoAuthenticatedCaller() {
    try (TestServer open = new TestServer(AuthorizationMode.ALWAYS_ALLOW)) {
      open.send(
              open.user("system:node:a", "system:nodes"),
              "POST",
              "/api/v1/nodes",
              "{metadata: {name: b}}")
          .expect(201);
      open.send(open.user("bob"), "GET", "/api/v1/secrets", "").expect(200);
      open.send(open.anonymous(), "GET", "/api/v1/secrets", "").expect(401);
    }
  }
}
