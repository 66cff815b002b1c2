package io.hollowmark.node.fidelity;

import static io.hollowmark.node.fidelity.ApiSteps.json;
import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Pem;
import io.hollowmark.k8s.certificates.v1.CertificateSigningRequest;
import io.hollowmark.k8s.core.v1.Binding;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.ServiceAccount;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.node.audit.AuditEvent;
import io.hollowmark.node.identity.NodeIdentity;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Certificates;
import io.hollowmark.runtime.pki.Subject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.KeyPair;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;

/**
 * Does to one hollow node what was done to the kubelet of a recording. It stands in for the
 * scheduler and the controllers, and works in a namespace that is named after the recording.
 */
public final class Replay {
  /** For the node to have its Lease, and for the steps that come before second 0. */
  private static final Duration LEAD = Duration.ofSeconds(16);

  private static final List<String> RESIDENTS = List.of("a", "b", "c");

  private final Recording recording;
  private final Environment environment;
  private final ClusterAccess access;
  private final CertificateAuthority authority;
  private final Loop loop;
  private final ApiClient admin;
  private final String namespace;
  private final ObjectMeta node;
  private final ApiSteps steps;
  private final Map<String, Runnable> serverSteps;
  private Fleet fleet;
  private Instant origin;

  /**
   * @param admin takes the recording's steps
   * @param access where the node finds the server
   * @param serverSteps the steps that only the server's owner can take, by their words
   */
  public Replay(
      Recording recording,
      Environment environment,
      ApiClient admin,
      ClusterAccess access,
      CertificateAuthority authority,
      Map<String, Runnable> serverSteps) {
    this.recording = recording;
    this.environment = environment;
    this.admin = admin;
    this.access = access;
    this.authority = authority;
    this.serverSteps = serverSteps;
    loop = admin.loop();
    namespace = recording.name();
    node = ObjectMetas.named("", namespace + "-0");
    steps = new ApiSteps(admin, namespace, node.getName());
  }

  /** Call it on the administrator's loop. */
  public Future<?> play(long seed) {
    return furnish(namespace)
        .compose(
            furnished -> {
              origin = loop.now();
              if (recording.name().equals("node-tls-bootstrap")) {
                loop.after(Duration.ofSeconds(3), this::signRequests);
              }
              return Fleet.launch(environment, config(seed));
            })
        .compose(
            started -> {
              fleet = started;
              return recording.steps().isEmpty()
                  ? succeededFuture()
                  : settle().compose(settled -> takeSteps());
            })
        .compose(done -> at(recording.until()))
        .compose(over -> fleet.stop(List.of(node.getName())));
  }

  /** Of a server's log, the requests that this recording would have held. */
  public List<AuditEvent> requestsIn(List<AuditEvent> log) {
    return log.stream()
        .filter(this::byThisNode)
        .map(
            sent ->
                new AuditEvent(
                    Instant.EPOCH.plus(Duration.between(origin, sent.time())),
                    sent.user(),
                    sent.agent(),
                    sent.verb(),
                    sent.uri().replace(node.getName(), Recording.NODE),
                    sent.code(),
                    sent.body()))
        .filter(recording::covers)
        .toList();
  }

  /** A certificate request and kube-proxy do not use the node's identity. */
  private boolean byThisNode(AuditEvent sent) {
    return Set.of("kube-proxy", "node-tls-bootstrap").contains(recording.name())
        || sent.user().equals("system:node:" + node.getName());
  }

  private FleetConfig config(long seed) {
    NodePool usual = NodePool.of(1);
    Map<String, Quantity> resources = new HashMap<>(usual.capacity());
    resources.put("cpu", Quantities.parse("2"));
    FleetOptions options =
        FleetOptions.DEFAULT.withIdentity(
            recording.name().equals("node-tls-bootstrap")
                ? new NodeIdentity.Bootstrapped(access)
                : new NodeIdentity.Signed(authority));
    return new FleetConfig(
        access,
        null,
        List.of(usual.shaped(namespace, resources, Map.of(), List.of())),
        recording.name().equals("kube-proxy") ? options.withKubeProxy() : options,
        seed);
  }

  private Future<?> furnish(String name) {
    return admin
        .create(
            Kinds.NAMESPACE,
            Namespace.newBuilder().setMetadata(ObjectMetas.named("", name)).build())
        .compose(
            made ->
                admin.create(
                    Kinds.SERVICE_ACCOUNT,
                    ServiceAccount.newBuilder()
                        .setMetadata(ObjectMetas.named(name, "default"))
                        .build()))
        .compose(
            made ->
                admin.create(
                    Kinds.CONFIG_MAP,
                    ConfigMap.newBuilder()
                        .setMetadata(ObjectMetas.named(name, "kube-root-ca.crt"))
                        .putData("ca.crt", "")
                        .build()));
  }

  /** Starts the pods that ran before the recording began. */
  private Future<?> settle() {
    origin = loop.now().plus(LEAD);
    List<Future<?>> pods = new ArrayList<>();
    if (Set.of("node-restart", "node-deleted", "api-outage").contains(recording.name())) {
      RESIDENTS.forEach(name -> pods.add(schedule(RecordedPods.plain(namespace, name))));
    }
    if (recording.name().equals("node-deleted")) {
      // How many Events get past the spam limit depends on how many the kubelet has written since
      // its start.
      pods.add(at(Duration.ofSeconds(-5)).compose(due -> fleet.restart(List.of(node.getName()))));
    }
    if (recording.name().equals("api-outage")) {
      Pod.Builder exiting = RecordedPods.plain("outage", "p").toBuilder();
      exiting
          .getMetadataBuilder()
          .putAnnotations("hollowmark.io/run-for", LEAD.plusSeconds(9).toSeconds() + "s");
      exiting.getSpecBuilder().setRestartPolicy("Never");
      pods.add(furnish("outage").compose(made -> schedule(exiting.build())));
    }
    return Future.all(pods);
  }

  private Future<?> takeSteps() {
    Future<?> taken = succeededFuture();
    for (JsonNode step : recording.steps()) {
      taken = taken.compose(done -> at(Recording.time(step))).compose(due -> take(step).mapEmpty());
    }
    return taken;
  }

  private Future<?> take(JsonNode step) {
    if (step.has("manifest")) {
      return create(step.get("manifest"));
    }
    String words = step.get("do").asText();
    return switch (words) {
      case "delete Deployment w", "delete DaemonSet w", "delete Job w" ->
          admin.delete(Kinds.POD, ObjectMetas.named(namespace, "p"));
      case "delete the Node object" ->
          admin
              .delete(Kinds.NODE, node)
              .compose(gone -> steps.take("delete the Lease"))
              .compose(gone -> at(Duration.ofSeconds(50)))
              .compose(
                  due ->
                      Future.all(
                          RESIDENTS.stream()
                              .map(name -> steps.forceDelete(ObjectMetas.named(namespace, name)))
                              .toList()));
      case "SIGTERM the kubelet; it starts again 3 s later" ->
          fleet
              .stop(List.of(node.getName()))
              .compose(stopped -> at(Duration.ofSeconds(3)))
              .compose(due -> fleet.resume(List.of(node.getName())));
      default -> {
        if (!serverSteps.containsKey(words)) {
          yield steps.take(words);
        }
        serverSteps.get(words).run();
        yield succeededFuture();
      }
    };
  }

  private Future<?> create(JsonNode manifest) {
    return switch (manifest.get("kind").asText()) {
      case "ConfigMap" -> create(Kinds.CONFIG_MAP, manifest);
      case "Secret" -> create(Kinds.SECRET, manifest);
      case "PersistentVolume" ->
          create(
              Kinds.PERSISTENT_VOLUME,
              MergePatch.apply(
                  manifest,
                  json("{'spec':{'claimRef':{'namespace':'" + namespace + "','name':'data'}}}")));
      case "PersistentVolumeClaim" ->
          create(
                  Kinds.PERSISTENT_VOLUME_CLAIM,
                  MergePatch.apply(manifest, json("{'spec':{'volumeName':'pv2'}}")))
              .compose(
                  claim ->
                      steps.patchStatus(
                          Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata(), "{'phase':'Bound'}"));
      default -> schedule(RecordedPods.pod(manifest, namespace));
    };
  }

  private <T extends Message> Future<T> create(Kind<T> kind, JsonNode manifest) {
    return admin.create(
        kind,
        ObjectMetas.edit(
            FromJson.STRICT.object(kind, manifest),
            metadata -> metadata.setNamespace(kind.namespaced() ? namespace : "")));
  }

  private Future<?> schedule(Pod wanted) {
    Binding binding =
        Binding.newBuilder()
            .setMetadata(
                ObjectMetas.named(
                    wanted.getMetadata().getNamespace(), wanted.getMetadata().getName()))
            .setTarget(ObjectReference.newBuilder().setKind("Node").setName(node.getName()))
            .build();
    return admin
        .create(Kinds.POD, wanted)
        .compose(
            made ->
                made.getSpec().getNodeName().isEmpty()
                    ? admin.send(
                        Call.to(Call.Verb.POST, Kinds.POD, made.getMetadata())
                            .subresource("binding")
                            .body(Kinds.BINDING, binding))
                    : succeededFuture());
  }

  private void signRequests() {
    Kind<CertificateSigningRequest> kind = Kinds.CERTIFICATE_SIGNING_REQUEST;
    admin
        .list(kind, Query.ALL)
        .onSuccess(
            requests ->
                requests.forEach(
                    request ->
                        admin
                            .send(
                                Call.to(Call.Verb.PATCH, kind, request.getMetadata())
                                    .subresource("approval")
                                    .body(
                                        PatchType.STRATEGIC,
                                        json(
                                            "{'status':{'conditions':[{'type':'Approved','status':'True'}]}}")))
                            .compose(
                                approved ->
                                    steps.patchStatus(
                                        kind,
                                        request.getMetadata(),
                                        "{'certificate':'"
                                            + Base64.getEncoder()
                                                .encodeToString(
                                                    certificateFor(request).getBytes(UTF_8))
                                            + "'}"))));
  }

  private String certificateFor(CertificateSigningRequest request) {
    try (PEMParser pem =
        new PEMParser(new java.io.StringReader(request.getSpec().getRequest().toStringUtf8()))) {
      PKCS10CertificationRequest parsed = (PKCS10CertificationRequest) pem.readObject();
      String user = "system:node:" + node.getName();
      assertThat(parsed.getSubject())
          .isEqualTo(Certificates.name(new Subject(user, List.of("system:nodes"))));
      KeyPair keys =
          new KeyPair(
              new JcaPEMKeyConverter().getPublicKey(parsed.getSubjectPublicKeyInfo()),
              CertificateAuthority.newKeys().getPrivate());
      return Pem.of(authority.client(user, List.of("system:nodes"), () -> keys).certificate());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Future<Void> at(Duration time) {
    return loop.sleep(Duration.between(loop.now(), origin.plus(time)));
  }
}
