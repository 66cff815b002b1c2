package io.hollowmark.apiserver.admission;

import static io.hollowmark.apiserver.TestServer.DEFAULT;
import static io.hollowmark.apiserver.TestServer.POD;
import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.TestServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AdmissionPluginsTest {
  private static final String QUOTA = DEFAULT + "/resourcequotas/q";
  @AutoClose private final TestServer api = new TestServer();

  @Test
  void quotaCountsTheRequestsThatALimitRangeFilledIn() {
    quota("requests.cpu: 500m", "requests.cpu: '0'");
    api.send("POST", DEFAULT + "/pods", POD)
        .expect(403, "failed quota: q: must specify requests.cpu for: c");
    api.create(
        DEFAULT + "/limitranges",
        "{metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 300m}}]}}");
    api.create(DEFAULT + "/pods", POD);
    api.send("POST", DEFAULT + "/pods", POD.replace("name: p", "name: second"))
        .expect(
            403,
            "exceeded quota: q, requested: requests.cpu=300m, used: requests.cpu=300m, limited: requests.cpu=500m");
  }

  @Test
  void neitherADryRunNorAnInvalidPodIsCharged() {
    quota("pods: '1'", "pods: '0'");
    api.create(DEFAULT + "/pods?dryRun=All", POD);
    api.send("POST", DEFAULT + "/pods", "{metadata: {name: p}}").expect(422);
    assertThat(api.get(QUOTA).at("/status/used/pods")).isEqualTo("0");
  }

  @Test
  void quotaWithoutACountRefuses() {
    quota("pods: '1'", "");
    api.send("POST", DEFAULT + "/pods", POD)
        .expect(403, "status unknown for quota: q, resources: pods");
  }

  @Test
  void anUpdateIsChargedOnlyWhatItAdds() {
    quota("services.nodeports: '1', services: '1'", "services.nodeports: '0', services: '0'");
    api.create(
        DEFAULT + "/services", "{metadata: {name: s}, spec: {ports: [{name: a, port: 80}]}}");
    api.send("PATCH", DEFAULT + "/services/s", "{spec: {type: NodePort}}").expect(200);
    api.send(
            "PATCH",
            DEFAULT + "/services/s",
            "{spec: {ports: [{name: a, port: 80}, {name: b, port: 81}]}}")
        .expect(403, "requested: services.nodeports=1,");
  }

  @Test
  void limitRangeBoundsAContainer() {
    api.create(
        DEFAULT + "/limitranges",
        "{metadata: {name: l}, spec: {limits: [{type: Container, max: {memory: 1Gi}}]}}");
    api.send(
            "POST",
            DEFAULT + "/pods",
            POD.replace("image: i", "image: i, resources: {limits: {memory: 2Gi}}"))
        .expect(403, "maximum memory usage per Container is 1Gi, but limit is 2Gi");
  }

  @Test
  void anUnboundClaimCannotGrow() {
    api.create(
        DEFAULT + "/persistentvolumeclaims",
        "{metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}");
    assertThat(
            api.send(
                    "PATCH",
                    DEFAULT + "/persistentvolumeclaims/c",
                    "{spec: {resources: {requests: {storage: 2Gi}}}}")
                .code())
        .isIn(403, 422);
  }

  @Test
  void ingressGetsTheDefaultClass() {
    api.create(
        "/apis/networking.k8s.io/v1/ingressclasses",
        "{metadata: {name: main, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}}");
    assertThat(
            api.create(
                    "/apis/networking.k8s.io/v1/namespaces/default/ingresses",
                    "{metadata: {name: i}}")
                .at("/spec/ingressClassName"))
        .isEqualTo("main");
  }

  @Test
  void approvingACertificateNeedsItsSigner() {
    String rbac = "/apis/rbac.authorization.k8s.io/v1";
    String requests = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
    api.create(
        rbac + "/clusterroles",
        "{metadata: {name: r}, rules: [{verbs: ['*'], apiGroups: ['*'], resources: [certificatesigningrequests, '*/approval']}]}");
    api.create(
        rbac + "/clusterrolebindings",
        "{metadata: {name: r}, roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: bob}]}");
    assertThat(
            api.send(
                    api.user("bob"),
                    "POST",
                    requests,
                    "{metadata: {name: c}, spec: {signerName: a.b/c, username: admin}}")
                .at("/spec/username"))
        .isEqualTo("bob");
    api.send(
            api.user("bob"),
            "PATCH",
            requests + "/c/approval",
            "{status: {conditions: [{type: Approved, status: 'True'}]}}")
        .expect(403, "not permitted to approve requests with signerName \"a.b/c\"");
  }

  private void quota(String hard, String used) {
    api.create(DEFAULT + "/resourcequotas", "{metadata: {name: q}, spec: {hard: {" + hard + "}}}");
    api.send("PATCH", QUOTA + "/status", "{status: {hard: {" + hard + "}, used: {" + used + "}}}")
        .expect(200);
  }
}
