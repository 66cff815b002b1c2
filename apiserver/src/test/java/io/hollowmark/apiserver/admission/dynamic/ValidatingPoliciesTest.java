package io.hollowmark.apiserver.admission.dynamic;

import static io.hollowmark.apiserver.TestServer.DEFAULT;

import io.hollowmark.apiserver.TestServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ValidatingPoliciesTest {
  private static final String ADMISSION = "/apis/admissionregistration.k8s.io/v1/";
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void aPolicyOnTheScaleSubresourceSeesAScale() {
    api.create(
        DEFAULT + "/replicationcontrollers",
        "{metadata: {name: r}, spec: {replicas: 1, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}");
    bind(
            "replicationcontrollers/scale",
            "object.kind == 'Scale' && object.spec.replicas <= oldObject.spec.replicas + 1",
            "Fail")
        .expect(201);
    api.send("PATCH", DEFAULT + "/replicationcontrollers/r/scale", "{spec: {replicas: 3}}")
        .expect(
            422,
            "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: failed expression");
    api.send("PATCH", DEFAULT + "/replicationcontrollers/r/scale", "{spec: {replicas: 2}}")
        .expect(200);
  }

  @Test
  void aFunctionThatWeLackIsReportedWhateverTheFailurePolicy() {
    bind("configmaps", "true || isSemver(object.data.v)", "Ignore").expect(201);
    api.send("POST", DEFAULT + "/configmaps", "{metadata: {name: m}}")
        .expect(501, "it lacks the function isSemver");
  }

  @Test
  void anErrorIsIgnoredIfThePolicySaysSo() {
    bind("configmaps", "object.data.absent == 'x'", "Ignore").expect(201);
    api.create(DEFAULT + "/configmaps", "{metadata: {name: m}}");
  }

  @Test
  void aPolicyThatDoesNotCompileIsRefused() {
    bind("configmaps", "object.", "Fail")
        .expect(422, "spec.validations[0].expression", "compilation failed");
  }

  private TestServer.Answer bind(String resource, String expression, String failurePolicy) {
    api.create(
        ADMISSION + "validatingadmissionpolicybindings",
        "{metadata: {name: b}, spec: {policyName: p, validationActions: [Deny]}}");
    return api.send(
        "POST",
        ADMISSION + "validatingadmissionpolicies",
        "{metadata: {name: p}, spec: {failurePolicy: "
            + failurePolicy
            + ", validations: [{expression: \""
            + expression
            + "\"}], matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: ["
            + resource
            + "]}]}}}");
  }
}
