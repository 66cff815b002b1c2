package io.hollowmark.conformance.apiserver;

import static java.util.stream.Collectors.joining;

import java.util.Random;
import java.util.stream.Stream;

/** Seeded pieces of YAML, in flow style. */
record RandomObjects(Random random) {
  RandomObjects(long seed) {
    this(new Random(seed * 0x9E3779B97F4A7C15L));
  }

  String one(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Each with the given chance, and each followed by a comma. */
  String some(double chance, String... choices) {
    return Stream.of(choices)
        .filter(each -> random.nextDouble() < chance)
        .map(each -> each + ", ")
        .collect(joining());
  }

  String oneOrTwo(String... choices) {
    return Stream.generate(() -> one(choices))
        .limit(1 + random.nextInt(2))
        .distinct()
        .map(each -> "'" + each + "'")
        .collect(joining(", ", "[", "]"));
  }

  /** Upstream refuses a seccomp annotation beside a field that says otherwise. */
  String podForSecurity() {
    String pod = anyPodForSecurity();
    return pod.contains("seccomp.security")
        ? pod.replace("seccompProfile: {type: RuntimeDefault}, ", "")
        : pod;
  }

  private String anyPodForSecurity() {
    double bad = random.nextDouble() * 0.25;
    boolean windows = random.nextInt(12) == 0;
    return "metadata: {name: p, annotations: {"
        + (windows
            ? ""
            : some(
                bad / 2,
                "container.apparmor.security.beta.kubernetes.io/b: unconfined",
                "container.seccomp.security.alpha.kubernetes.io/b: unconfined"))
        + "}}, spec: {"
        + (windows
            ? "os: {name: windows}, "
            : some(bad, "hostPID: true", "hostIPC: true")
                + "securityContext: {"
                + sharedContext(bad)
                + some(
                    bad,
                    "sysctls: [{name: "
                        + one(
                            "kernel.msgmax",
                            "net.ipv4.tcp_rmem",
                            "net.ipv4.tcp_keepalive_time",
                            "net.ipv4.ip_local_reserved_ports",
                            "net.ipv4.tcp_syncookies")
                        + ", value: '1'}]")
                + "}, ")
        + some(bad, "hostNetwork: true")
        + "volumes: ["
        + some(
            bad,
            "{name: h, hostPath: {path: /x}}",
            "{name: g, hostPath: {path: /y}}",
            "{name: nfs, nfs: {server: s, path: /}}",
            "{name: e, emptyDir: {}}")
        + "], "
        + "initContainers: ["
        + some(0.3, secureContainer("z", 81, bad, windows))
        + "], containers: ["
        + secureContainer("b", 9000, bad, windows)
        + ", "
        + some(0.4, secureContainer("a", 443, bad, windows))
        + "]}";
  }

  private String secureContainer(String name, int port, double bad, boolean windows) {
    return "{name: "
        + name
        + ", image: i, "
        + some(bad, "ports: [{containerPort: " + port + ", hostPort: " + port + "}]")
        + (name.equals("z")
            ? ""
            : some(
                bad,
                one(
                    "livenessProbe: {tcpSocket: {host: h" + name + ", port: 1}}",
                    "lifecycle: {preStop: {httpGet: {host: k, port: 1}}}")))
        + (windows
            ? ""
            : "securityContext: {"
                + sharedContext(bad)
                + (random.nextDouble() < bad
                    ? one("privileged: true, ", "allowPrivilegeEscalation: true, ", "")
                    : "allowPrivilegeEscalation: false, ")
                + "capabilities: {"
                + some(1 - bad, "drop: [ALL]")
                + some(
                    bad * 2,
                    "add: " + oneOrTwo("NET_ADMIN", "CHOWN", "NET_BIND_SERVICE", "SYS_TIME"))
                + "}}")
        + "}";
  }

  private String sharedContext(double bad) {
    return some(
            0.8,
            "runAsNonRoot: " + (random.nextDouble() > bad),
            "seccompProfile: {type: "
                + (random.nextDouble() > bad ? "RuntimeDefault" : "Unconfined")
                + "}")
        + some(
            bad,
            "runAsUser: " + one("0", "1"),
            "appArmorProfile: {type: Unconfined}",
            "seLinuxOptions: {"
                + some(
                    0.5,
                    "type: " + one("spc_t", "container_t", "container_engine_t"),
                    "user: u",
                    "role: r")
                + "}");
  }

  /** Amounts of one size class; a higher class is never smaller. */
  String amounts(int size, double chance) {
    String[][] cpu = {{"50m", "100m"}, {"250m", "300m"}, {"500m", "'1'"}, {"1500m", "'2'"}};
    String[][] memory = {{"64Mi", "100M"}, {"128Mi", "200Mi"}, {"512Mi", "1Gi"}, {"1536Mi", "2G"}};
    return "{" + some(chance, "cpu: " + one(cpu[size]), "memory: " + one(memory[size])) + "}";
  }

  String podWithResources(String name) {
    return "{metadata: {name: "
        + name
        + "}, spec: {"
        + some(0.2, "activeDeadlineSeconds: 60", "priorityClassName: system-node-critical")
        + "initContainers: ["
        + some(0.3, sizedContainer("s", "restartPolicy: Always, "), sizedContainer("i", ""))
        + "], containers: ["
        + sizedContainer("b", "")
        + ", "
        + some(0.3, sizedContainer("a", ""))
        + "]}}";
  }

  private String sizedContainer(String name, String more) {
    double chance = Double.parseDouble(one("0", "0.7", "1", "1"));
    return "{name: "
        + name
        + ", image: i, "
        + more
        + "resources: {requests: "
        + amounts(random.nextInt(2), chance)
        + ", limits: "
        + amounts(2 + random.nextInt(2), chance)
        + "}}";
  }

  String claim(String name) {
    return "{metadata: {name: "
        + name
        + "}, spec: {accessModes: [ReadWriteOnce], "
        + some(0.5, "storageClassName: gold")
        + "resources: {requests: {storage: "
        + one("500Mi", "2Gi", "6Gi")
        + "}}}}";
  }

  String limitRange() {
    return "{metadata: {name: limits}, spec: {limits: ["
        + some(
            0.7,
            "{type: Container, "
                + some(
                    0.5,
                    "min: " + amounts(0, 0.6),
                    "defaultRequest: " + amounts(1, 0.6),
                    "default: " + amounts(2, 0.6),
                    "max: " + amounts(3, 0.6),
                    "maxLimitRequestRatio: {cpu: '" + one("2", "10") + "'}")
                + "}",
            "{type: Pod, "
                + some(
                    0.4,
                    "min: " + amounts(1, 0.6),
                    "max: " + amounts(3, 0.6),
                    "maxLimitRequestRatio: {memory: '6'}")
                + "}",
            "{type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 5Gi}}")
        + "]}}";
  }

  String quotaSpec() {
    String compute =
        "pods: '"
            + one("1", "3")
            + "', "
            + some(
                0.25,
                "cpu: '1'",
                "requests.cpu: 700m",
                "limits.cpu: '3'",
                "memory: 500Mi",
                "requests.memory: 400M",
                "limits.memory: 3Gi");
    return switch (random.nextInt(6)) {
      case 0 ->
          "{hard: {"
              + compute
              + "}, scopes: ["
              + one("Terminating", "NotTerminating", "NotBestEffort")
              + "]}";
      case 1 ->
          "{hard: {"
              + compute
              + "}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: "
              + one(
                  "Exists",
                  "DoesNotExist",
                  "In, values: [system-node-critical]",
                  "NotIn, values: [system-node-critical]")
              + "}]}}";
      case 2 -> "{hard: {pods: '0'}, scopes: [BestEffort]}";
      default ->
          "{hard: {"
              + compute
              + some(
                  0.5,
                  "count/pods: '2'",
                  "configmaps: '1'",
                  "count/configmaps: '1'",
                  "services: '2'",
                  "services.nodeports: '1'",
                  "services.loadbalancers: '0'",
                  "persistentvolumeclaims: '2'",
                  "requests.storage: 7Gi",
                  "gold.storageclass.storage.k8s.io/requests.storage: 1Gi")
              + "}}";
    };
  }

  String rule() {
    return "{verbs: "
        + oneOrTwo("get", "list", "create", "delete", "*")
        + ", apiGroups: "
        + oneOrTwo("", "", "apps", "*")
        + ", resources: "
        + oneOrTwo("pods", "pods/status", "*/scale", "deployments", "secrets", "*")
        + ", "
        + some(0.25, "resourceNames: " + oneOrTwo("a", "b"))
        + "}";
  }
}
