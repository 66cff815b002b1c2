package io.hollowmark.conformance.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.hollowmark.explain.Explanation;
import io.hollowmark.explain.Finding;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.scenario.TestRuns;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A fault to plant in the namespace default, with what its finding must say and the change that the
 * finding advises.
 *
 * @param names patterns, between semicolons
 */
record Stall(String cause, String names, Consumer<Testbed> plant, Consumer<Testbed> fix) {
  static final String WEB = workload("Deployment", "web", "replicas: 2", "", "");
  static final String WEBHOOK =
      "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: old-injector}, webhooks: [{name: pods.inject.example.com, admissionReviewVersions: [v1], sideEffects: None, objectSelector: {matchLabels: {app: web}}, clientConfig: {service: {namespace: default, name: injector}}, rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}";
  static final String POLICY =
      "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: owned}, spec: {matchConstraints: {objectSelector: {matchLabels: {app: web}}, resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}, validations: [{expression: \"'team' in object.metadata.labels\", message: needs a team}]}}";
  static final String BINDING =
      "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: everywhere}, spec: {policyName: owned, validationActions: [Deny]}}";
  static final String CLASS =
      "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: disk.example.test}";
  static final String MOUNTS = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
  private static final String IN_ZONE =
      ", nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [zone-c]}]}]}}";
  private static final String PORT = "ports: [{containerPort: 8443, hostPort: 8443}]";
  private static final String APART =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
  private static final String SURGE =
      "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 10%}}";
  private static final String SPREAD =
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}%s}]";
  private static final String REQUESTS =
      "containers: [{name: c, image: pause, resources: {requests: {cpu: 100m}, limits: {cpu: 100m}}}]";

  static List<Stall> all() {
    return Stream.of(selfBlocked(), refused(), storage(), others()).flatMap(List::stream).toList();
  }

  private static List<Stall> selfBlocked() {
    return List.of(
        new Stall(
            "surge-blocked",
            "team; 2 of its 2 pods; maxSurge to 0; pods=3",
            c -> roll(c, object("ResourceQuota", "team", "hard: {pods: 2}"), WEB),
            Stall::noSurge),
        new Stall(
            "surge-blocked",
            "host port 8443; maxSurge to 0",
            c ->
                roll(
                    c,
                    workload("Deployment", "web", "replicas: " + c.nodes + ", " + SURGE, "", PORT)),
            Stall::noSurge),
        new Stall(
            "surge-blocked",
            "anti-affinity; own old pod",
            c ->
                roll(
                    c,
                    workload(
                        "Deployment", "web", "replicas: " + c.nodes + ", " + SURGE, APART, "")),
            Stall::noSurge),
        new Stall(
            "surge-blocked",
            "cpu there; own old pod",
            c ->
                roll(
                    c,
                    workload(
                        "Deployment", "web", "replicas: " + c.nodes + ", " + SURGE, "", most(c))),
            Stall::noSurge),
        new Stall(
            "surge-blocked",
            "spread constraint; own old pod",
            c ->
                roll(
                    c,
                    workload(
                        "Deployment",
                        "web",
                        "replicas: " + c.nodes + ", " + SURGE,
                        SPREAD.formatted(", minDomains: 9"),
                        "")),
            Stall::noSurge),
        new Stall(
            "surge-blocked",
            "8443; maxSurge",
            c -> {
              c.create(
                  workload(
                      "DaemonSet",
                      "edge",
                      "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}",
                      "",
                      PORT));
              c.annotateTemplate(Kinds.DAEMON_SET, "edge", "version: b");
            },
            c ->
                c.patch(
                    Kinds.DAEMON_SET,
                    "edge",
                    "spec: {updateStrategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}")));
  }

  private static List<Stall> refused() {
    return List.of(
        new Stall(
            "quota-full",
            "default/team; pods=2",
            c -> c.create(object("ResourceQuota", "team", "hard: {pods: 1}"), WEB),
            c -> c.patch(Kinds.RESOURCE_QUOTA, "team", "spec: {hard: {pods: 2}}")),
        new Stall(
            "quota-needs-requests",
            "default/team; Set requests.cpu",
            c -> {
              c.create(object("ResourceQuota", "team", "hard: {requests.cpu: 4}"));
              c.create(WEB);
            },
            c -> c.patchTemplate(Kinds.DEPLOYMENT, "web", REQUESTS)),
        new Stall(
            "limit-range",
            "default/small; max 500m",
            c ->
                c.create(
                    object("LimitRange", "small", "limits: [{type: Container, max: {cpu: 500m}}]"),
                    workload("Deployment", "web", "", "", "resources: {limits: {cpu: 1}}")),
            c -> c.patchTemplate(Kinds.DEPLOYMENT, "web", REQUESTS)),
        new Stall(
            "pod-security",
            "hostPID; pod-security.kubernetes.io/enforce=baseline",
            c -> {
              c.patch(
                  Kinds.NAMESPACE,
                  "default",
                  "metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}");
              c.create(workload("DaemonSet", "probe", "", "hostPID: true", ""));
            },
            c -> c.patchTemplate(Kinds.DAEMON_SET, "probe", "hostPID: false")),
        new Stall(
            "webhook-down",
            "default/injector, which does not exist; delete mutatingwebhookconfiguration old-injector",
            c -> c.create(WEBHOOK, WEB),
            c -> c.delete(Kinds.MUTATING_WEBHOOK_CONFIGURATION, "old-injector")),
        new Stall(
            "webhook-down",
            "no ready endpoint; app=injector",
            c -> c.create(WEBHOOK, service("injector"), WEB),
            c -> c.create(workload("Deployment", "injector", "", "", ""))),
        new Stall(
            "webhook-deadlock",
            "old-injector; its own pods; leaves out default",
            c -> c.create(WEBHOOK, service("web"), WEB),
            c ->
                c.patch(
                    Kinds.MUTATING_WEBHOOK_CONFIGURATION,
                    "old-injector",
                    WEBHOOK.replace(
                        "sideEffects",
                        "namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default]}]}, sideEffects"))),
        new Stall(
            "admission-denied",
            "owned; 'team' in object; binding everywhere",
            c -> c.create(POLICY, BINDING, WEB),
            c ->
                c.patch(
                    Kinds.DEPLOYMENT, "web", "spec: {template: {metadata: {labels: {team: a}}}}")),
        new Stall(
            "creation-refused",
            "Create the ServiceAccount robot",
            c -> c.create(workload("Deployment", "web", "", "serviceAccountName: robot", "")),
            c -> c.create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}")),
        new Stall(
            "creation-refused",
            "Create the RuntimeClass kata",
            c -> c.create(workload("Deployment", "web", "", "runtimeClassName: kata", "")),
            c ->
                c.create(
                    "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata}")),
        new Stall(
            "creation-refused",
            "Create the PriorityClass high",
            c -> c.create(workload("Deployment", "web", "", "priorityClassName: high", "")),
            c -> c.create(priorityClass())));
  }

  private static List<Stall> storage() {
    String store = workload("Deployment", "web", "", MOUNTS, "");
    return List.of(
        new Stall(
            "no-storage-class",
            "Create the StorageClass disks",
            c -> c.create(claim("storageClassName: disks"), store),
            c -> c.create(CLASS)),
        new Stall(
            "no-storage-class",
            "none is the default; The classes are disks",
            c -> c.create(CLASS, claim("volumeMode: Filesystem"), store),
            c ->
                c.patch(
                    Kinds.STORAGE_CLASS,
                    "disks",
                    "metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}")),
        new Stall(
            "no-volume",
            "small has only 1Gi; at least 5Gi",
            c -> c.create(volume("small", "1Gi", ""), claim("storageClassName: disks"), store),
            c -> c.create(volume("large", "5Gi", ""))),
        new Stall(
            "volume-zone",
            "disk-1; zone=zone-c, and no node is there",
            c ->
                c.create(volume("disk-1", "5Gi", IN_ZONE), claim("storageClassName: disks"), store),
            c -> c.patch(Kinds.NODE, "hollow-node-0", "metadata: {labels: {zone: zone-c}}")),
        new Stall(
            "volume-zone",
            "disk-1; Make room on a node with zone=zone-c",
            c -> {
              c.patch(Kinds.NODE, "hollow-node-0", "metadata: {labels: {zone: zone-c}}");
              c.create(
                  volume("disk-1", "5Gi", IN_ZONE),
                  claim("storageClassName: disks"),
                  workload("Deployment", "hog", "", "nodeSelector: {zone: zone-c}", most(c)));
              c.create(workload("Deployment", "web", "", MOUNTS, most(c)));
            },
            c -> c.delete(Kinds.DEPLOYMENT, "hog")),
        new Stall(
            "surge-blocked",
            "claim data is ReadWriteOncePod",
            c -> roll(c, CLASS, claim("storageClassName: disks").replace("Once", "OncePod"), store),
            Stall::noSurge),
        new Stall(
            "surge-blocked",
            "claim data is ReadWriteOnce, and its own old pod",
            c ->
                roll(
                    c,
                    CLASS,
                    claim("storageClassName: disks"),
                    workload(
                        "Deployment",
                        "web",
                        "",
                        MOUNTS,
                        most(c) + ", volumeMounts: [{name: v, mountPath: /v}]")),
            Stall::noSurge));
  }

  static String claim(String spec) {
    return object(
        "PersistentVolumeClaim",
        "data",
        "accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}, " + spec);
  }

  private static String volume(String name, String size, String more) {
    return object(
        "PersistentVolume",
        name,
        "storageClassName: disks, accessModes: [ReadWriteOnce], csi: {driver: disk.example.test, volumeHandle: "
            + name
            + "}, capacity: {storage: "
            + size
            + "}"
            + more);
  }

  private static List<Stall> others() {
    return List.of(
        new Stall(
            "stale-revision",
            "rollback is done; delete pod -n default db-2",
            c -> {
              c.create(workload("StatefulSet", "db", "replicas: 3", "", ""));
              c.pass(5);
              c.annotateTemplate(
                  Kinds.STATEFUL_SET,
                  "db",
                  "hollowmark.io/exit-code: '1', hollowmark.io/run-for: 100ms, hollowmark.io/ready-delay: never");
              c.pass(8);
              c.patch(
                  Kinds.STATEFUL_SET, "db", "spec: {template: {metadata: {annotations: null}}}");
            },
            c -> c.delete(Kinds.POD, "db-2")),
        new Stall(
            "preempted",
            "deployment/default/batch \\(priority 1000\\) preempted 1 ",
            c -> {
              c.create(
                  priorityClass(),
                  workload("Deployment", "web", "replicas: " + c.nodes, "", most(c)));
              c.create(workload("Deployment", "batch", "", "priorityClassName: high", most(c)));
            },
            c -> c.patchTemplate(Kinds.DEPLOYMENT, "batch", REQUESTS)),
        new Stall(
            "daemon-overhead",
            "daemonset/default/agent \\(priority 1000\\) preempted \\d",
            c -> {
              c.create(
                  priorityClass(),
                  workload("Deployment", "web", "replicas: " + c.nodes, "", most(c)));
              c.create(workload("DaemonSet", "agent", "", "priorityClassName: high", most(c)));
            },
            c -> c.patchTemplate(Kinds.DAEMON_SET, "agent", REQUESTS)),
        new Stall(
            "selector-overlap",
            "daemonset/default/twin",
            c -> {
              c.create(
                  workload("DaemonSet", "twin", "", "", "")
                      .replace("{app: twin}", "{app: web, twin: a}"));
              c.create(workload("Deployment", "web", "replicas: 2", APART, ""));
            },
            c ->
                c.patch(
                    Kinds.DEPLOYMENT,
                    "web",
                    "spec: {template: {metadata: {labels: {own: a}}, spec: {"
                        + APART.replace("app: web", "own: a")
                        + "}}}")),
        new Stall(
            "autoscaler-conflict",
            "replicas to 2; between 3 and 9; Take replicas out",
            c -> {
              c.create(WEB, autoscaler("default", "web", 3));
              c.patch(
                  Kinds.DEPLOYMENT,
                  "web",
                  "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{\"spec\":{\"replicas\":2}}'}}");
            },
            c ->
                c.patch(
                    Kinds.DEPLOYMENT,
                    "web",
                    "metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{\"spec\":{}}'}}")),
        spread("taints: [{key: role, value: system, effect: NoSchedule}]", "has the taint role"),
        spread("unschedulable: true", "is cordoned"),
        new Stall(
            "drain-blocked",
            "keep-one; minAvailable 1; cache-0",
            c -> {
              c.create(
                  workload("StatefulSet", "cache", "", "", ""),
                  budget("default", "keep-one", "cache", "minAvailable: 1"));
              c.all(Kinds.POD).stream()
                  .filter(pod -> pod.getMetadata().getName().equals("cache-0"))
                  .forEach(
                      pod ->
                          c.patch(
                              Kinds.NODE,
                              pod.getSpec().getNodeName(),
                              "spec: {unschedulable: true}"));
              assertThatThrownBy(() -> c.evict("cache-0"))
                  .hasMessageContaining("disruption budget");
            },
            c -> {
              c.patch(
                  Kinds.POD_DISRUPTION_BUDGET,
                  "keep-one",
                  "spec: {minAvailable: null, maxUnavailable: 1}");
              c.pass(2);
              c.evict("cache-0");
            }),
        new Stall(
            "namespace-held",
            "namespace/old; example.test/backup",
            c -> {
              c.create(
                  "{apiVersion: v1, kind: Namespace, metadata: {name: old, finalizers: [example.test/backup]}}");
              c.delete(Kinds.NAMESPACE, "old");
            },
            c -> c.patch(Kinds.NAMESPACE, "old", "metadata: {finalizers: null}")),
        new Stall(
            "sidecar-running",
            "cronjob/default/report, whose concurrencyPolicy is Forbid",
            c -> {
              c.create(
                  job("containers: [{name: main, image: a}, {name: proxy, image: b}]")
                          .replace("kind: Job", "kind: CronJob")
                          .replace(
                              "spec: {template",
                              "spec: {schedule: '* * * * *', concurrencyPolicy: Forbid, jobTemplate: {spec: {template")
                      + "}}");
              c.pass(60);
            },
            c -> {
              c.patch(
                  Kinds.CRON_JOB,
                  "report",
                  "spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: main, image: a}], initContainers: [{name: proxy, image: b, restartPolicy: Always}]}}}}}");
              c.all(Kinds.JOB).forEach(job -> c.delete(Kinds.JOB, job.getMetadata().getName()));
            }),
        new Stall(
            "sidecar-running",
            "Move proxy to initContainers",
            c -> c.create(job("containers: [{name: main, image: a}, {name: proxy, image: b}]")),
            c -> {
              c.delete(Kinds.JOB, "report");
              c.create(
                  job(
                      "containers: [{name: main, image: a}], initContainers: [{name: proxy, image: b, restartPolicy: Always}]"));
            }));
  }

  private static Stall spread(String node, String why) {
    return new Stall(
        "spread-empty-domain",
        "hollow-node-0 " + why + "; nodeTaintsPolicy: Honor",
        c -> {
          c.patch(Kinds.NODE, "hollow-node-0", "spec: {" + node + "}");
          c.create(
              workload(
                  "Deployment", "web", "replicas: " + (c.nodes + 2), SPREAD.formatted(""), ""));
        },
        c ->
            c.patchTemplate(
                Kinds.DEPLOYMENT, "web", SPREAD.formatted(", nodeTaintsPolicy: Honor")));
  }

  private static void noSurge(Testbed cluster) {
    cluster.patch(
        Kinds.DEPLOYMENT,
        "web",
        "spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}");
  }

  private static void roll(Testbed cluster, String... manifests) {
    cluster.create(manifests);
    cluster.annotateTemplate(Kinds.DEPLOYMENT, "web", "version: b");
  }

  /** A request for so much of a node that two do not fit. */
  private static String most(Testbed cluster) {
    return "resources: {requests: {cpu: "
        + Quantities.millis(cluster.all(Kinds.NODE).get(0).getStatus().getAllocatableOrThrow("cpu"))
            * 6
            / 10
        + "m}}";
  }

  static String workload(String kind, String name, String spec, String pod, String container) {
    return TestRuns.workload(kind, name, spec, "", pod, container);
  }

  static String object(String kind, String name, String spec) {
    return "{apiVersion: v1, kind: %s, metadata: {name: %s}, spec: {%s}}"
        .formatted(kind, name, spec);
  }

  static String service(String app) {
    return object("Service", "injector", "selector: {app: " + app + "}, ports: [{port: 443}]");
  }

  static String budget(String namespace, String name, String app, String bound) {
    return "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: %s, name: %s}, spec: {selector: {matchLabels: {app: %s}}, %s}}"
        .formatted(namespace, name, app, bound);
  }

  static String autoscaler(String namespace, String target, int min) {
    return "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: %s, name: %s}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %2$s}, minReplicas: %d, maxReplicas: 9}}"
        .formatted(namespace, target, min);
  }

  private static String priorityClass() {
    return "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}";
  }

  private static String job(String containers) {
    return "{apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {template: {metadata: {annotations: {hollowmark.io/run-for.main: 1s, hollowmark.io/run-for.proxy: forever}}, spec: {restartPolicy: Never, "
        + containers
        + "}}}}";
  }

  void assertNamedBy(Explanation explanation) {
    assertThat(explanation.findings())
        .as(this + "\n" + explanation.text())
        .extracting(Finding::cause)
        .containsOnly(cause);
    Splitter.on("; ")
        .split(names)
        .forEach(name -> assertThat(explanation.text()).containsPattern(name));
  }

  @Override
  public String toString() {
    return cause + ": " + names;
  }
}
