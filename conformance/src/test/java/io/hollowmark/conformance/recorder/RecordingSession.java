package io.hollowmark.conformance.recorder;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.conformance.nodes.AuditLog;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.fidelity.ApiSteps;
import io.hollowmark.node.fidelity.RecordedPods;
import io.hollowmark.node.fidelity.Recording;
import io.hollowmark.runtime.loop.Future;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Takes the steps of one stored recording against a real kubelet, in real time. */
final class RecordingSession {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  /** From the end of the preparations to second 0. Some steps come before that second. */
  private static final Duration LEAD = Duration.ofSeconds(16);

  private final Recording stored;
  private final AuditedControlPlane plane;
  private final UpstreamNode node;
  private final ApiClient admin;
  private final String namespace;
  private Instant origin = Instant.now();

  RecordingSession(Recording stored, AuditedControlPlane plane, UpstreamNode node) {
    this.stored = stored;
    this.plane = plane;
    this.node = node;
    admin = plane.admin;
    namespace = "demo-" + stored.name();
  }

  /** Returns the text of the new recording. */
  String record() throws IOException {
    createNamespace(namespace);
    origin = Instant.now();
    node.startKubelet(stored.name().equals("node-tls-bootstrap"));
    awaitSuccess(() -> admin.get(Kinds.LEASE, "kube-node-lease", node.name));
    if (stored.name().equals("kube-proxy")) {
      origin = Instant.now();
      node.startKubeProxy();
    }
    List<JsonNode> taken = new ArrayList<>();
    if (stored.steps().isEmpty()) {
      origin = firstRequest();
    } else {
      prepare();
    }
    for (JsonNode step : stored.steps()) {
      sleepUntil(Recording.time(step));
      Instant begun = Instant.now();
      take(step);
      taken.add(
          step.<ObjectNode>deepCopy()
              .put(
                  "t",
                  RecordingWriter.seconds(
                      origin,
                      step.get("do").asText().equals("/readyz passes") ? Instant.now() : begun)));
    }
    sleepUntil(stored.until().plusSeconds(1));
    node.checkAlive();
    return new RecordingWriter(stored, origin, node.name, namespace).write(taken, ownEntries());
  }

  /** Starts the pods that run before the recording begins, and sets second 0. */
  private void prepare() {
    if (Set.of("node-restart", "node-deleted", "api-outage").contains(stored.name())) {
      List.of("a", "b", "c").forEach(name -> run(RecordedPods.plain(namespace, name).toBuilder()));
    }
    if (stored.name().equals("api-outage")) {
      createNamespace("outage");
      // It exits at second 9, since it takes a second to start.
      Pod.Builder exiting = RecordedPods.plain("outage", "p").toBuilder();
      exiting
          .getSpecBuilder()
          .setRestartPolicy("Never")
          .getContainersBuilder(0)
          .addEnvBuilder()
          .setName("RUN_MS")
          .setValue(Long.toString(LEAD.plusSeconds(8).toMillis()));
      run(exiting);
    }
    origin = Instant.now().plus(LEAD);
    if (stored.name().equals("node-deleted")) {
      // How many Events pass the spam filter depends on how many the kubelet has written since its
      // start.
      sleepUntil(Duration.ofSeconds(-6));
      node.stopKubelet();
      node.startKubelet(false);
    }
  }

  private void take(JsonNode step) throws IOException {
    String words = step.get("do").asText();
    if (step.has("manifest")) {
      JsonNode manifest =
          Json.parse(step.get("manifest").toString().replace(Recording.NODE, node.name));
      Call create =
          Call.to(Call.Verb.POST, kind(manifest.get("kind").asText()), namespace, "")
              .body("application/json", Json.bytes(manifest));
      admin.loop().await(() -> admin.send(create));
      return;
    }
    switch (words) {
      case "delete Deployment w", "delete DaemonSet w", "delete Job w" ->
          admin
              .loop()
              .await(
                  () ->
                      admin.delete(
                          kind(Iterables.get(Splitter.on(' ').split(words), 1)),
                          ObjectMetas.named(namespace, "w"),
                          DeleteOptions.newBuilder().setPropagationPolicy("Background")));
      case "delete the Node object" ->
          admin.loop().await(() -> admin.delete(Kinds.NODE, ObjectMetas.named("", node.name)));
      case "SIGTERM the kubelet; it starts again 3 s later" -> {
        node.stopKubelet();
        sleepUntil(Recording.time(step).plusSeconds(3));
        node.startKubelet(false);
      }
      case "SIGKILL the API server" -> plane.killApiServer();
      case "start the API server" -> plane.restartApiServer();
      case "/readyz passes" -> awaitSuccess(() -> admin.send(Call.path("/readyz")));
      default ->
          admin
              .loop()
              .await(() -> new ApiSteps(admin, namespace, node.name).take(words).mapEmpty());
    }
  }

  private Instant firstRequest() throws IOException {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofSeconds(2))
        .until(() -> !ownEntries().isEmpty());
    return ownEntries().stream()
        .map(entry -> AuditLog.event(entry).time())
        .min(Comparator.naturalOrder())
        .orElseThrow();
  }

  private List<JsonNode> ownEntries() throws IOException {
    return plane.audit.entriesOf(
        switch (stored.name()) {
          case "kube-proxy" -> UpstreamNode.PROXY_USER;
          case "node-tls-bootstrap" -> UpstreamNode.BOOTSTRAP_USER;
          default -> node.user();
        });
  }

  private void createNamespace(String name) {
    admin
        .loop()
        .await(
            () ->
                admin.create(
                    Kinds.NAMESPACE,
                    Namespace.newBuilder().setMetadata(ObjectMetas.named("", name)).build()));
    await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(
            () ->
                admin
                    .loop()
                    .await(
                        () ->
                            admin
                                .get(Kinds.SERVICE_ACCOUNT, name, "default")
                                .compose(
                                    found -> admin.get(Kinds.CONFIG_MAP, name, "kube-root-ca.crt"))
                                .map(true)));
  }

  private void run(Pod.Builder pod) {
    pod.getSpecBuilder().setNodeName(node.name);
    admin.loop().await(() -> admin.create(Kinds.POD, pod.build()));
  }

  private <T> void awaitSuccess(Supplier<Future<T>> request) {
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(500))
        .failFast(node::checkAlive)
        .until(
            () ->
                admin
                    .loop()
                    .await(
                        () ->
                            request
                                .get()
                                .transform(
                                    outcome -> Future.succeededFuture(outcome.succeeded()))));
  }

  private void sleepUntil(Duration time) {
    Uninterruptibles.sleepUninterruptibly(Duration.between(Instant.now(), origin.plus(time)));
  }

  private static Kind<?> kind(String name) {
    return Kinds.stored().stream()
        .filter(kind -> kind.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
