package io.hollowmark.conformance.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import io.hollowmark.kube.wire.Json;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Authorization and admission give the same verdicts, messages and warnings here as in
 * kube-apiserver.
 */
@ExtendWith(ServerPair.Resolver.class)
class RefusalsDifferentialTest {
  private static final String RBAC = "/apis/rbac.authorization.k8s.io/v1";
  private static final String ADMISSION = "/apis/admissionregistration.k8s.io/v1";
  private static final String REVIEWS = "/apis/authorization.k8s.io/v1";
  private static final String DRY = "?dryRun=All";
  private static final String POD =
      "{metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}";

  private final ServerPair servers;
  private final Comparison both;

  RefusalsDifferentialTest(ServerPair servers) {
    this.servers = servers;
    both = new Comparison(servers);
  }

  @Test
  void defaultRolesAndBindings() {
    for (String resource :
        List.of("clusterroles", "clusterrolebindings", "roles", "rolebindings")) {
      assertThat(defaults(servers.ours, resource))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(defaults(servers.upstream, resource));
    }
  }

  @Test
  void podSecurity() {
    podSecurity("ps", 0, 25);
  }

  @Test
  void limitRanges() {
    limitRanges(0, 12);
  }

  @Test
  void quotas() {
    quotas(0, 12);
  }

  @Test
  void roles() {
    roles(0, 8);
  }

  @Test
  @Tag("full")
  void manyMoreSeeds() {
    podSecurity("ps-wide", 100, 400);
    limitRanges(100, 250);
    quotas(100, 250);
    roles(100, 200);
  }

  private void podSecurity(String prefix, int from, int to) {
    List<String> namespaces = new ArrayList<>();
    for (String level : List.of("baseline", "restricted")) {
      for (String version :
          List.of("latest", "v1.0", "v1.18", "v1.22", "v1.24", "v1.28", "v1.31")) {
        namespaces.add(
            both.namespace(
                prefix + namespaces.size(),
                "pod-security.kubernetes.io/enforce: "
                    + level
                    + ", pod-security.kubernetes.io/enforce-version: "
                    + version
                    + (version.equals("v1.28")
                        ? ", pod-security.kubernetes.io/warn: restricted"
                        : "")));
      }
    }
    both.settle(403, "POST", Iterables.getLast(namespaces) + "/pods" + DRY, POD);
    for (int seed = from; seed < to; seed++) {
      RandomObjects random = new RandomObjects(seed);
      String pod = "{" + random.podForSecurity() + "}";
      for (String namespace :
          List.of(
              namespaces.get(0),
              namespaces.get(7),
              random.one(namespaces.toArray(String[]::new)),
              random.one(namespaces.toArray(String[]::new)))) {
        both.compare("POST", namespace + "/pods" + DRY, pod);
      }
      both.compare(
          "POST",
          random.one(namespaces.toArray(String[]::new)) + "/podtemplates" + DRY,
          "{metadata: {name: t}, template: " + pod + "}");
    }
    String open = both.namespace(prefix + "-open", "");
    for (String name : List.of("a", "b", "c")) {
      both.create(
          open + "/pods",
          "{metadata: {name: "
              + name
              + "}, spec: {hostPID: true, containers: [{name: c, image: i}]}}");
    }
    // Upstream counts the pods in an informer.
    both.settle(
        verdict -> verdict.warnings().toString().contains("and 2 other pods"),
        "PATCH",
        open + DRY,
        "{metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}");
    for (String label :
        List.of("enforce: baseline", "enforce: strict", "warn-version: '1.2'", "audit: baseline")) {
      both.compare(
          "PATCH", open + DRY, "{metadata: {labels: {pod-security.kubernetes.io/" + label + "}}}");
    }
    both.assertSame(
        "violates PodSecurity \"baseline:latest\"",
        "violates PodSecurity \"restricted:latest\"",
        "would violate",
        "and 2 other pods");
  }

  private void limitRanges(int from, int to) {
    for (int seed = from; seed < to; seed++) {
      both.compare(
          List.of("/spec"),
          "POST",
          both.namespace("limits-" + seed, "") + "/limitranges",
          new RandomObjects(seed).limitRange());
    }
    both.compare(
        "POST",
        "/api/v1/namespaces/limits-" + from + "/limitranges",
        "{metadata: {name: x}, spec: {limits: [{type: Container, min: {cpu: '2'}, max: {cpu: '1'}}]}}");
    for (int seed = from; seed < to; seed++) {
      RandomObjects random = new RandomObjects(-seed);
      for (int i = 0; i < 5; i++) {
        both.compare(
            List.of(
                "/metadata/annotations",
                "/spec/containers/0/resources",
                "/spec/initContainers/0/resources",
                "/status/qosClass"),
            "POST",
            "/api/v1/namespaces/limits-" + seed + "/pods" + DRY,
            random.podWithResources("p"));
      }
      both.compare(
          "POST",
          "/api/v1/namespaces/limits-" + seed + "/persistentvolumeclaims" + DRY,
          random.claim("c"));
    }
    both.assertSame("maximum", "minimum", "ratio", "LimitRanger plugin set");
  }

  private void quotas(int from, int to) {
    for (int seed = from; seed < to; seed++) {
      quota("quota-" + seed, new RandomObjects(seed).quotaSpec());
    }
    quota("quota-last-" + from, "{hard: {pods: '0'}}");
    both.settle(403, "POST", "/api/v1/namespaces/quota-last-" + from + "/pods" + DRY, POD);
    for (int seed = from; seed < to; seed++) {
      RandomObjects random = new RandomObjects(-seed);
      String namespace = "/api/v1/namespaces/quota-" + seed;
      for (int i = 0; i < 10; i++) {
        String name = "o" + i;
        switch (random.one("pod", "pod", "pod", "claim", "map", "service")) {
          case "pod" -> both.compare("POST", namespace + "/pods", random.podWithResources(name));
          case "claim" ->
              both.compare("POST", namespace + "/persistentvolumeclaims", random.claim(name));
          case "map" ->
              both.compare("POST", namespace + "/configmaps", "{metadata: {name: " + name + "}}");
          default ->
              both.compare(
                  "POST",
                  namespace + "/services",
                  "{metadata: {name: "
                      + name
                      + "}, spec: {type: "
                      + random.one("ClusterIP", "NodePort", "LoadBalancer")
                      + ", ports: [{port: 80}]}}");
        }
      }
      both.compare(List.of("/status"), "GET", namespace + "/resourcequotas/q", "");
    }
    both.assertSame("exceeded quota", "must specify");
  }

  /** Writes the status that the controller would. */
  private void quota(String name, String spec) {
    String namespace = both.namespace(name, "");
    both.create(namespace + "/resourcequotas", "{metadata: {name: q}, spec: " + spec + "}");
    JsonNode hard = Comparison.yaml(spec).get("hard");
    ObjectNode used = Json.object();
    hard.fieldNames().forEachRemaining(resource -> used.put(resource, "0"));
    both.compare(
        "PATCH",
        namespace + "/resourcequotas/q/status",
        "{status: {hard: " + hard + ", used: " + used + "}}");
  }

  private void roles(int from, int to) {
    for (int seed = from; seed <= to; seed++) {
      RandomObjects random = new RandomObjects(seed);
      String name = "rbac-" + seed;
      both.namespace(name, "");
      both.create(
          RBAC + "/clusterroles",
          "{metadata: {name: "
              + name
              + "}, rules: ["
              + random.rule()
              + ", {verbs: [get], nonResourceURLs: ['/logs/*']}]}");
      both.create(
          RBAC + "/clusterrolebindings",
          "{metadata: {name: "
              + name
              + "}, roleRef: {kind: ClusterRole, name: "
              + name
              + "}, subjects: [{kind: Group, name: "
              + name
              + "}]}");
      both.create(
          RBAC + "/namespaces/" + name + "/roles",
          "{metadata: {name: own}, rules: ["
              + random.rule()
              + ", "
              + random.rule()
              + ", {verbs: [create], apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings]}]}");
      for (String role : seed % 3 == 0 ? List.of("absent", "own") : List.of("own")) {
        both.create(
            RBAC + "/namespaces/" + name + "/rolebindings",
            "{metadata: {name: "
                + role
                + "}, roleRef: {kind: Role, name: "
                + role
                + "}, subjects: [{kind: ServiceAccount, name: robot}]}");
      }
    }
    both.settle(
        201,
        "POST",
        RBAC + "/namespaces/rbac-" + to + "/roles" + DRY,
        "{metadata: {name: r}, rules: []}",
        "system:serviceaccount:rbac-" + to + ":robot");
    both.settle(404, "GET", "/logs/x", "", "someone", "rbac-" + to);
    for (int seed = from; seed < to; seed++) {
      RandomObjects random = new RandomObjects(-seed);
      String name = "rbac-" + seed;
      String[] robot = {"system:serviceaccount:" + name + ":robot", name};
      for (int i = 0; i < 6; i++) {
        both.compare(
            List.of("/status/allowed"),
            "POST",
            REVIEWS + "/selfsubjectaccessreviews",
            "{spec: {resourceAttributes: {verb: "
                + random.one("get", "list", "create", "patch")
                + ", resource: "
                + random.one("pods", "deployments", "secrets")
                + ", "
                + random.some(
                    0.4, "group: apps", "subresource: " + random.one("status", "scale"), "name: a")
                + random.some(0.8, "namespace: " + name)
                + "}}}",
            robot);
        both.compare(
            "GET",
            random.one(
                "/api/v1/namespaces/" + name + "/pods",
                "/api/v1/namespaces/" + name + "/secrets/a",
                "/api/v1/namespaces/" + name + "/secrets?fieldSelector=metadata.name%3Db",
                "/apis/apps/v1/namespaces/" + name + "/deployments/a/scale",
                "/api/v1/nodes",
                "/api/v1/namespaces/" + name,
                "/metrics",
                "/api"),
            "",
            robot);
      }
      both.compare(
          List.of("/status/resourceRules", "/status/nonResourceRules", "/status/evaluationError"),
          "POST",
          REVIEWS + "/selfsubjectrulesreviews",
          "{spec: {namespace: " + name + "}}",
          robot);
      both.compare(
          List.of("/status"),
          "POST",
          REVIEWS + "/namespaces/" + name + "/localsubjectaccessreviews",
          "{spec: {user: '"
              + robot[0]
              + "', resourceAttributes: {namespace: "
              + name
              + ", verb: create, group: rbac.authorization.k8s.io, resource: roles}}}");
      both.compare(
          "POST",
          RBAC + "/namespaces/" + name + "/roles" + DRY,
          "{metadata: {name: r}, rules: [" + random.rule() + "]}",
          robot);
      both.compare(
          "POST",
          RBAC + "/namespaces/" + name + "/rolebindings" + DRY,
          "{metadata: {name: b}, roleRef: {kind: ClusterRole, name: "
              + random.one(name, "cluster-admin", "absent", "rbac-" + to)
              + "}, subjects: [{kind: User, name: u}]}",
          robot);
    }
    both.assertSame("cannot list resource", "attempting to grant", "RBAC: allowed by");
  }

  @Test
  void nodeAuthorizerAndNodeRestriction() {
    String namespace = both.namespace("kubelets", "");
    String[] node = {"system:node:n1", "system:nodes"};
    for (String name : List.of("n2", "n1")) {
      both.create("/api/v1/nodes", "{metadata: {name: " + name + "}}");
      both.create(
          namespace + "/pods",
          "{metadata: {name: "
              + name
              + "}, spec: {nodeName: "
              + name
              + ", volumes: [{name: v, secret: {secretName: "
              + name
              + "}}], containers: [{name: c, image: i, envFrom: [{configMapRef: {name: "
              + name
              + "}}]}]}}");
    }
    both.settle(404, "GET", namespace + "/secrets/n1", "", node);
    String leases = "/apis/coordination.k8s.io/v1/namespaces/";
    for (String name : List.of("n1", "n2")) {
      for (String path :
          List.of(
              namespace + "/secrets/",
              namespace + "/configmaps?fieldSelector=metadata.name%3D",
              namespace + "/pods/",
              "/api/v1/pods?fieldSelector=spec.nodeName%3D",
              "/api/v1/nodes/",
              leases + "kube-node-lease/leases/",
              leases + "default/leases/",
              "/apis/storage.k8s.io/v1/csinodes/",
              namespace + "/persistentvolumeclaims/",
              namespace + "/serviceaccounts/")) {
        both.compare("GET", path + name, "", node);
      }
      for (String patch :
          List.of(
              "{spec: {taints: []}}",
              "{metadata: {labels: {node-role.kubernetes.io/x: a}}}",
              "{metadata: {labels: {team: a, node.kubernetes.io/x: b, kubernetes.io/os: linux}}}")) {
        both.compare("PATCH", "/api/v1/nodes/" + name + DRY, patch, node);
      }
      both.compare(
          "PATCH", namespace + "/pods/" + name + "/status" + DRY, "{status: {message: m}}", node);
      both.compare(
          "PATCH",
          namespace + "/pods/" + name + "/status" + DRY,
          "{metadata: {labels: {a: b}}}",
          node);
      both.compare("DELETE", namespace + "/pods/" + name + DRY, "", node);
      both.compare("DELETE", "/api/v1/nodes/" + name + DRY, "", node);
      both.compare(
          "POST",
          namespace + "/pods/" + name + "/eviction" + DRY,
          "{apiVersion: policy/v1, kind: Eviction, metadata: {name: " + name + "}}",
          node);
      both.compare(
          "POST",
          leases + "kube-node-lease/leases" + DRY,
          "{metadata: {name: " + name + "}}",
          node);
    }
    for (String path :
        List.of(
            "/api/v1/nodes",
            "/api/v1/secrets",
            namespace + "/secrets",
            "/api/v1/services",
            "/apis/apps/v1/deployments")) {
      both.compare("GET", path, "", node);
    }
    both.compare("POST", namespace + "/pods" + DRY, POD, node);
    both.compare("POST", namespace + "/serviceaccounts/default/token", "{spec: {}}", node);
    both.compare(
        "POST",
        "/api/v1/nodes" + DRY,
        "{metadata: {name: n3, labels: {k8s.io/a: b}}}",
        "system:node:n3",
        "system:nodes");
    both.assertSame("no relationship found", "is not allowed to modify taints");
  }

  @Test
  void admissionPolicies() {
    List<String> checks =
        List.of(
            "expression: 'size(object.data) < 2'",
            "expression: 'object.data.absent == \"x\"'",
            "expression: 'variables.keys.all(k, k != \"a\")', messageExpression: '\"has \" + variables.keys.filter(k, k == \"a\").join(\",\")', reason: Forbidden",
            "expression: 'quantity(object.data.a).isLessThan(quantity(params.data.most))', message: too much",
            "expression: 'request.userInfo.username == \"admin\" && request.operation == \"CREATE\" && oldObject == null && namespaceObject.metadata.name == request.namespace'",
            "expression: 'authorizer.serviceAccount(\"a\", \"b\").group(\"\").resource(\"pods\").check(\"list\").allowed()'",
            "expression: 'object.data.?b.orValue(\"\").findAll(\"[0-9]+\").map(n, int(n)).sum() == 10 && cidr(\"10.0.0.0/8\").containsIP(object.data.b)'",
            "expression: 'url(\"https://a.b:8/c\").getPort() == \"8\" && [1, 2].isSorted() && \"%s-%d\".format([object.data.a, 1]) == \"1Gi-1\"'");
    for (int i = 0; i < checks.size(); i++) {
      both.create(
          both.namespace("policy-" + i, "") + "/configmaps",
          "{metadata: {name: params}, data: {most: 1500Mi}}");
      both.create(
          ADMISSION + "/validatingadmissionpolicies",
          "{metadata: {name: p"
              + i
              + "}, spec: {"
              + (i == 3 ? "paramKind: {apiVersion: v1, kind: ConfigMap}, " : "")
              + "matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}, matchConditions: [{name: c, expression: 'object.metadata.name != \"exempt\"'}], "
              + "variables: [{name: keys, expression: 'object.data.map(k, k)'}], validations: [{"
              + checks.get(i)
              + "}]}}");
      both.create(
          ADMISSION + "/validatingadmissionpolicybindings",
          "{metadata: {name: b"
              + i
              + "}, spec: {policyName: p"
              + i
              + ", validationActions: ["
              + (i == 0 ? "Warn" : "Deny")
              + "], paramRef: {name: params, parameterNotFoundAction: Deny}, matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: policy-"
              + i
              + "}}}}}");
    }
    both.settle(
        422,
        "POST",
        "/api/v1/namespaces/policy-7/configmaps" + DRY,
        "{metadata: {name: m}, data: {a: x}}");
    both.settle(
        201,
        "POST",
        "/api/v1/namespaces/policy-3/configmaps" + DRY,
        "{metadata: {name: m}, data: {a: '1'}}");
    for (int i = 0; i < checks.size(); i++) {
      for (String body :
          List.of(
              "{metadata: {name: m}, data: {a: 1Gi}}",
              "{metadata: {name: m}, data: {a: 2Gi, b: 10.0.0.0}}",
              "{metadata: {name: exempt}}")) {
        both.compare("POST", "/api/v1/namespaces/policy-" + i + "/configmaps" + DRY, body);
      }
    }
    both.assertSame("failed expression", "no such key: absent", "too much", "Validation failed");
  }

  @Test
  void validationRulesOfCustomResources() {
    both.create(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        """
        metadata: {name: gauges.rules.example.com}
        spec:
          group: rules.example.com
          scope: Cluster
          names: {kind: Gauge, plural: gauges}
          versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                x-kubernetes-validations: [{rule: "self.metadata.name != 'root'"}]
                properties:
                  spec:
                    type: object
                    required: [min]
                    x-kubernetes-validations:
                    - {rule: self.min <= self.max, message: min exceeds max}
                    - {rule: "!has(self.x__dash__y)", fieldPath: ".x-y", reason: FieldValueForbidden}
                    - {rule: "!has(self.namespace) || self.namespace != 'a'", fieldPath: .namespace}
                    - {rule: "!has(self.__namespace__) || self.__namespace__ != 'b'"}
                    properties:
                      min: {type: integer}
                      max: {type: integer}
                      x-y: {type: string}
                      namespace: {type: string}
                      ratio: {type: number, x-kubernetes-validations: [{rule: self + 0.5 < 2.0}]}
                      wait: {type: string, format: duration, x-kubernetes-validations: [{rule: "self < duration('1h')"}]}
                      zone: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: self == oldSelf, messageExpression: "'was ' + oldSelf"}]}
                      tags: {type: object, maxProperties: 9, additionalProperties: {type: string, maxLength: 9, x-kubernetes-validations: [{rule: "self.matches('[a-z]')"}]}}
                      ports: {type: array, maxItems: 9, items: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}}
        """);
    String gauges = "/apis/rules.example.com/v1/gauges";
    String start = "{apiVersion: rules.example.com/v1, kind: Gauge, metadata: {name: ";
    both.settle(201, "POST", gauges + DRY, start + "g}}");
    for (String spec : List.of("min: 3, max: 2", "min: 1", "max: 1")) {
      both.compare("POST", gauges + DRY, start + "g}, spec: {" + spec + "}}");
    }
    both.compare("POST", gauges + DRY, start + "root}}");
    both.create(gauges, start + "g}, spec: {min: 1, max: 2, zone: a}}");
    for (String spec :
        List.of(
            "x-y: z",
            "namespace: a",
            "namespace: b",
            "ratio: 1",
            "ratio: 2",
            "wait: 5m",
            "wait: 2h",
            "zone: b",
            "tags: {k: '1', l: 1a}",
            "ports: [1, 0]")) {
      both.compare("PATCH", gauges + "/g" + DRY, "{spec: {" + spec + "}}");
    }
    both.assertSame("min exceeds max", "was a", "no such key");
  }

  @Test
  void webhookWhoseServiceIsGone() {
    for (String policy : List.of("Ignore", "Fail")) {
      String name = "hook-" + Ascii.toLowerCase(policy);
      both.namespace(name, "");
      both.compare(
          List.of("/webhooks"),
          "POST",
          ADMISSION + "/mutatingwebhookconfigurations",
          "{metadata: {name: "
              + name
              + "}, webhooks: [{name: pods.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: "
              + policy
              + ", clientConfig: {service: {namespace: default, name: gone}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "
              + name
              + "}}, "
              + "matchConditions: [{name: c, expression: 'object.metadata.name != \"exempt\" && object.metadata.labels.a == \"b\"'}], rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}");
    }
    String labelled = POD.replace("name: p", "name: p, labels: {a: b}");
    both.settle(500, "POST", "/api/v1/namespaces/hook-fail/pods" + DRY, labelled);
    for (String name : List.of("hook-ignore", "hook-fail")) {
      for (String pod : List.of(labelled, POD, POD.replace("name: p", "name: exempt"))) {
        both.compare("POST", "/api/v1/namespaces/" + name + "/pods" + DRY, pod);
      }
    }
    both.assertSame("failed calling webhook");
  }

  private static List<String> defaults(JsonClient server, String resource) {
    return server
        .get(RBAC + "/" + resource + "?labelSelector=kubernetes.io/bootstrapping")
        .body()
        .get("items")
        .valueStream()
        .map(
            item -> {
              ObjectNode object = (ObjectNode) item;
              object
                  .withObjectProperty("metadata")
                  .retain("name", "namespace", "labels", "annotations");
              object.remove(List.of("kind", "apiVersion"));
              object.removeIf(value -> value.isNull() || (value.isArray() && value.isEmpty()));
              return Comparison.sorted(object);
            })
        .toList();
  }
}
