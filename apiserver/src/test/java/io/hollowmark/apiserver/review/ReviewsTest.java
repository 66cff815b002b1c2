package io.hollowmark.apiserver.review;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.TestServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReviewsTest {
  private static final String REVIEWS = "/apis/authorization.k8s.io/v1/";
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void accessReviewGivesTheAuthorizersAnswer() {
    String question = "resourceAttributes: {verb: list, resource: nodes}";
    assertThat(
            api.send(
                    api.user("bob"),
                    "POST",
                    REVIEWS + "selfsubjectaccessreviews",
                    "{spec: {" + question + "}}")
                .at("/status/allowed"))
        .isEqualTo("false");
    assertThat(
            api.create(
                    REVIEWS + "subjectaccessreviews",
                    "{spec: {user: 'system:kube-scheduler', " + question + "}}")
                .at("/status/reason"))
        .startsWith("RBAC: allowed by ClusterRoleBinding \"system:kube-scheduler\"");
    api.send("POST", REVIEWS + "subjectaccessreviews", "{spec: {user: bob}}")
        .expect(422, "exactly one of");
  }

  @Test
  void rulesReviewListsWhatEveryCallerMayDo() {
    assertThat(
            api.send(
                    api.user("bob"),
                    "POST",
                    REVIEWS + "selfsubjectrulesreviews",
                    "{spec: {namespace: default}}")
                .text())
        .contains("selfsubjectaccessreviews", "/healthz")
        .doesNotContain("pods");
  }
}
