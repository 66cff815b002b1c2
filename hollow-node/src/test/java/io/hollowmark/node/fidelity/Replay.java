package io.hollowmark.node.fidelity;

import static io.hollowmark.runtime.Future.succeededFuture;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Comparators;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.Response;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Pem;
import io.hollowmark.k8s.certificates.v1.CertificateSigningRequest;
import io.hollowmark.k8s.core.v1.Binding;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.ServiceAccount;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.policy.v1.Eviction;
import io.hollowmark.k8s.quantity.Quantity;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.node.Fleet;
import io.hollowmark.node.FleetConfig;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.node.identity.NodeIdentity;
import io.hollowmark.node.network.Network;
import io.hollowmark.node.scripted.Sent;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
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
final class Replay {
  /** For the node to have its Lease, and for the steps that come before second 0. */
  private static final Duration LEAD = Duration.ofSeconds(16);

  private static final List<String> RESIDENTS = List.of("a", "b", "c");

  private final Recording recording;
  private final Network network;
  private final ClusterAccess access;
  private final CertificateAuthority authority;
  private final Loop loop;
  private final ApiClient admin;
  private final String namespace;
  private final ObjectMeta node;
  private final ObjectMeta pod;
  private final Map<String, Runnable> serverSteps;
  private Fleet fleet;
  private Instant origin;

  /**
   * @param serverSteps those that only the server's owner can take, by their words
   */
  Replay(
      Recording recording,
      Network network,
      ClusterAccess access,
      CertificateAuthority authority,
      Map<String, Runnable> serverSteps) {
    this.recording = recording;
    this.network = network;
    this.access = access;
    this.authority = authority;
    this.serverSteps = serverSteps;
    loop = network.loops().get(0);
    admin = new ApiClient(network.connect(access, loop, "test"), loop);
    namespace = recording.name();
    node = ObjectMetas.named("", namespace + "-0");
    pod = ObjectMetas.named(namespace, "p");
  }

  /** Call it on the network's first loop. */
  Future<?> play(long seed) {
    return furnish(namespace)
        .compose(
            furnished -> {
              origin = loop.now();
              if (recording.name().equals("node-tls-bootstrap")) {
                loop.after(Duration.ofSeconds(3), this::signRequests);
              }
              return Fleet.launch(network, config(seed));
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
  List<Sent> requestsIn(List<Sent> log) {
    return log.stream()
        .filter(this::recordable)
        .filter(
            sent ->
                !sent.time().isBefore(origin.plus(recording.from()))
                    && sent.time().isBefore(origin.plus(recording.until())))
        .map(
            sent ->
                new Sent(
                    Instant.EPOCH.plus(Duration.between(origin, sent.time())),
                    sent.user(),
                    sent.agent(),
                    sent.verb(),
                    sent.uri().replace(node.getName(), Recording.NODE),
                    sent.code(),
                    sent.body()))
        .toList();
  }

  private boolean recordable(Sent sent) {
    if (recording.name().equals("kube-proxy")) {
      return sent.agent().startsWith("kube-proxy/");
    }
    if (recording.name().equals("node-tls-bootstrap")) {
      return sent.byKubelet() && sent.target().plural().equals("certificatesigningrequests");
    }
    if (recording.name().equals("node-edited")
        && sent.what().equals("update leases")
        && sent.time().isBefore(origin.plusSeconds(88))) {
      return false;
    }
    boolean routine =
        Set.of("leases", "nodes", "services", "csidrivers", "runtimeclasses")
                .contains(sent.target().plural())
            || sent.what().equals("watch pods");
    return sent.user().equals("system:node:" + node.getName())
        && !(routine && recording.name().startsWith("pod-"));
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
      RESIDENTS.forEach(name -> pods.add(schedule(Workloads.plain(namespace, name))));
    }
    if (recording.name().equals("node-deleted")) {
      // How many Events get past the spam limit depends on how many the kubelet has written since
      // its start.
      pods.add(
          at(Duration.ofSeconds(-5))
              .compose(due -> residentsReady())
              .compose(ready -> fleet.restart(List.of(node.getName())))
              // On a busy machine second 0 waits, so that nothing of the restart falls after it.
              .onSuccess(back -> origin = Comparators.max(origin, loop.now().plusSeconds(4))));
    }
    if (recording.name().equals("api-outage")) {
      Pod.Builder exiting = Workloads.plain("outage", "p").toBuilder();
      exiting
          .getMetadataBuilder()
          .putAnnotations("hollowmark.io/run-for", LEAD.plusSeconds(9).toSeconds() + "s");
      exiting.getSpecBuilder().setRestartPolicy("Never");
      pods.add(furnish("outage").compose(made -> schedule(exiting.build())));
    }
    return Future.all(pods);
  }

  private Future<Void> residentsReady() {
    return admin
        .list(Kinds.POD, Query.in(namespace))
        .compose(
            pods ->
                pods.stream().filter(Pods::ready).count() == RESIDENTS.size()
                    ? succeededFuture()
                    : loop.sleep(Duration.ofSeconds(1)).compose(due -> residentsReady()));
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
      case "delete Pod p", "delete Deployment w", "delete DaemonSet w", "delete Job w" ->
          admin.delete(Kinds.POD, pod);
      case "delete Pod p {\"gracePeriodSeconds\": 0}" -> force(pod);
      case "POST pods/eviction" ->
          admin.send(
              Call.to(Call.Verb.POST, Kinds.POD, pod)
                  .subresource("eviction")
                  .body(Kinds.EVICTION, Eviction.newBuilder().setMetadata(pod).build()));
      case "set gate condition True" ->
          patchStatus(
              Kinds.POD, pod, "{'conditions':[{'type':'example.test/gate','status':'True'}]}");
      case "update ConfigMap vol" ->
          patch(Kinds.CONFIG_MAP, ObjectMetas.named(namespace, "vol"), "{'data':{'K':'w'}}");
      case "taint the node example.test/t=x:NoExecute" ->
          patch(
              Kinds.NODE,
              node,
              "{'spec':{'taints':[{'key':'example.test/t','value':'x','effect':'NoExecute'}]}}");
      case "cordon", "uncordon" ->
          patch(Kinds.NODE, node, "{'spec':{'unschedulable':" + words.equals("cordon") + "}}");
      case "overwrite Ready condition with Unknown" ->
          patchStatus(
              Kinds.NODE,
              node,
              "{'conditions':[{'type':'Ready','status':'Unknown','reason':'NodeStatusUnknown'}]}");
      case "add extended resource to status.capacity" ->
          patchStatus(Kinds.NODE, node, "{'capacity':{'example.test/widget':'4'}}");
      case "delete the Lease" -> deleteLease();
      case "delete the Node object" ->
          admin
              .delete(Kinds.NODE, node)
              .compose(gone -> deleteLease())
              .compose(gone -> at(Duration.ofSeconds(50)))
              .compose(
                  due ->
                      Future.all(
                          RESIDENTS.stream()
                              .map(name -> force(ObjectMetas.named(namespace, name)))
                              .toList()));
      case "SIGTERM the kubelet; it starts again 3 s later" ->
          fleet
              .stop(List.of(node.getName()))
              .compose(stopped -> at(Duration.ofSeconds(3)))
              .compose(due -> fleet.resume(List.of(node.getName())));
      case "end" -> succeededFuture();
      default -> {
        requireNonNull(serverSteps.get(words), words).run();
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
                      patchStatus(
                          Kinds.PERSISTENT_VOLUME_CLAIM, claim.getMetadata(), "{'phase':'Bound'}"));
      default -> schedule(Workloads.pod(manifest, namespace));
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
                                    patchStatus(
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

  private Future<Void> deleteLease() {
    return admin.delete(Kinds.LEASE, ObjectMetas.named("kube-node-lease", node.getName()));
  }

  private Future<Void> force(ObjectMeta victim) {
    return admin.delete(Kinds.POD, victim, DeleteOptions.newBuilder().setGracePeriodSeconds(0));
  }

  private Future<Response> patch(Kind<?> kind, ObjectMeta object, String patch) {
    return admin.send(
        Call.to(Call.Verb.PATCH, kind, object).body(PatchType.STRATEGIC, json(patch)));
  }

  private Future<Response> patchStatus(Kind<?> kind, ObjectMeta object, String status) {
    return admin.send(
        Call.to(Call.Verb.PATCH, kind, object)
            .subresource("status")
            .body(PatchType.STRATEGIC, json("{'status':" + status + "}")));
  }

  private Future<Void> at(Duration time) {
    return loop.sleep(Duration.between(loop.now(), origin.plus(time)));
  }

  private static JsonNode json(String singleQuoted) {
    return Json.parse(singleQuoted.replace('\'', '"'));
  }
}
