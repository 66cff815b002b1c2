package io.hollowmark.apiserver.admission.podsecurity;

import static io.hollowmark.apiserver.TestServer.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.apiserver.TestServer;
import io.hollowmark.kube.patch.PatchType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PodSecurityTest {
  private static final String PRIVILEGED =
      TestServer.POD.replace("spec: {", "spec: {hostPID: true, ");
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void podIsRefusedAndItsTemplateWarnedOf() {
    label("enforce: baseline");
    api.send("POST", DEFAULT + "/pods", PRIVILEGED)
        .expect(403, "violates PodSecurity \"baseline:latest\": host namespaces (hostPID=true)");
    assertThat(
            api.create(
                    DEFAULT + "/podtemplates",
                    "{metadata: {name: t}, template: " + PRIVILEGED + "}")
                .warnings())
        .singleElement()
        .asString()
        .contains("would violate PodSecurity");
  }

  @Test
  void anExistingPodStaysAndIsCheckedAgainOnlyForANewImage() {
    api.create(DEFAULT + "/pods", PRIVILEGED);
    assertThat(label("enforce: baseline").warnings())
        .last()
        .asString()
        .contains("p: host namespaces");
    api.send("PATCH", DEFAULT + "/pods/p", "{metadata: {labels: {a: b}}}").expect(200);
    api.send(
            "PATCH",
            DEFAULT + "/pods/p",
            "{spec: {containers: [{name: c, image: j}]}}",
            "content-type",
            PatchType.STRATEGIC.contentType())
        .expect(403);
  }

  @Test
  void anOlderVersionHasFewerChecks() {
    label("enforce: restricted");
    String pod =
        TestServer.POD.replace("spec: {", "spec: {securityContext: {runAsNonRoot: true}, ");
    api.send("POST", DEFAULT + "/pods", pod)
        .expect(403, "allowPrivilegeEscalation", "capabilities", "seccompProfile");
    label("enforce-version: v1.7");
    api.create(DEFAULT + "/pods", pod);
  }

  @CanIgnoreReturnValue
  private TestServer.Answer label(String label) {
    return api.send(
            "PATCH", DEFAULT, "{metadata: {labels: {pod-security.kubernetes.io/" + label + "}}}")
        .expect(200);
  }
}
