package io.hollowmark.node;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.core.v1.ConfigMap;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.core.v1.ServiceAccount;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.node.address.AddressPlan;
import io.hollowmark.node.address.IpRange;
import io.hollowmark.node.audit.AuditEvent;
import io.hollowmark.node.audit.AuditedServer;
import io.hollowmark.node.audit.ForwardingEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.HolderIdentity;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.runtime.simulation.Simulation;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Fleets on the embedded API server, on a clock that the test moves. Objects are in one namespace.
 */
final class FleetFixture {
  static final String NAMESPACE = "default";
  private static final Duration STEP = Duration.ofMillis(100);

  static final CertificateAuthority AUTHORITY = CertificateAuthority.create();
  private final Simulation simulation = new Simulation(1, Duration.ZERO);
  final SimulatedLoop loop = simulation.newLoop();
  final AuditedServer server = anotherServer();
  private final Set<Connection> connections = new LinkedHashSet<>();

  /** Counts the fleets' connections, and gives them the holder identity of a real process. */
  private final Environment environment =
      new ForwardingEnvironment(simulation) {
        @Override
        public HolderIdentity newHolder() {
          return HolderIdentity.create();
        }

        @Override
        public Connection connect(Endpoint endpoint, Loop on) {
          Connection direct = super.connect(endpoint, on);
          connections.add(direct);
          return new Connection() {
            @Override
            public Exchange handle(Request request, ResponseWriter response) {
              return direct.handle(request, response);
            }

            @Override
            public void close() {
              connections.remove(direct);
              direct.close();
            }
          };
        }
      };

  static String node(int index) {
    return "hollow-node-" + index;
  }

  /** A pod of one container, with annotations such as {@code run-for=1s}. */
  static Pod.Builder pod(String name, int node, String... settings) {
    Pod.Builder pod = Pod.newBuilder().setMetadata(ObjectMetas.named(NAMESPACE, name));
    pod.getSpecBuilder()
        .setNodeName(node(node))
        .addContainersBuilder()
        .setName("app")
        .setImage("example.test/app:1");
    for (String setting : settings) {
      int split = setting.indexOf('=');
      pod.getMetadataBuilder()
          .putAnnotations(
              "hollowmark.io/" + setting.substring(0, split), setting.substring(split + 1));
    }
    return pod;
  }

  /** The pod with more in its spec, which is written as YAML. */
  static Pod.Builder with(Pod.Builder pod, String spec) {
    return pod.setSpec((PodSpec) YamlFile.parse("spec", spec).message(pod.getSpec().toBuilder()));
  }

  static FleetOptions ranges(String clusterCidr, int maskSize) {
    return FleetOptions.DEFAULT.withAddresses(
        new AddressPlan(
            Splitter.on(',').splitToStream(clusterCidr).map(IpRange::parse).toList(),
            maskSize,
            true,
            AddressPlan.DEFAULT.nodeRange(),
            false));
  }

  /** It has what the controllers would put into the namespace. */
  AuditedServer anotherServer() {
    AuditedServer made = new AuditedServer(simulation, AUTHORITY);
    made.perform(
        Call.create(
            Kinds.SERVICE_ACCOUNT,
            ServiceAccount.newBuilder()
                .setMetadata(ObjectMetas.named(NAMESPACE, "default"))
                .build()));
    made.perform(
        Call.create(
            Kinds.CONFIG_MAP,
            ConfigMap.newBuilder()
                .setMetadata(ObjectMetas.named(NAMESPACE, "kube-root-ca.crt"))
                .putData("ca.crt", "")
                .build()));
    return made;
  }

  int openConnections() {
    return connections.size();
  }

  FleetConfig config(int nodes, FleetOptions options) {
    return config(List.of(NodePool.of(nodes)), options);
  }

  FleetConfig config(List<NodePool> pools, FleetOptions options) {
    return new FleetConfig(server.access(), null, pools, options, 1);
  }

  @CanIgnoreReturnValue
  Fleet start(int nodes) {
    return start(nodes, TrafficMode.KUBELET);
  }

  @CanIgnoreReturnValue
  Fleet start(int nodes, TrafficMode traffic) {
    return start(config(nodes, FleetOptions.DEFAULT.withTraffic(traffic)));
  }

  @CanIgnoreReturnValue
  Fleet start(FleetConfig config) {
    return finish(launch(config));
  }

  Future<Fleet> launch(FleetConfig config) {
    return Fleet.launch(environment, config);
  }

  /** Moves the clock until the work is over, and throws its failure. */
  @CanIgnoreReturnValue
  <T> T finish(Future<T> work) {
    until(work::isComplete);
    return loop.await(() -> work);
  }

  void until(BooleanSupplier condition) {
    Instant limit = loop.now().plus(Duration.ofMinutes(10));
    while (!condition.getAsBoolean()) {
      assertThat(loop.now()).as("the time at which the condition is still unmet").isBefore(limit);
      loop.advance(STEP);
    }
  }

  void pass(int seconds) {
    loop.advance(Duration.ofSeconds(seconds));
  }

  void create(Pod.Builder pod) {
    create(Kinds.POD, pod.build());
  }

  <T extends Message> void create(Kind<T> kind, T object) {
    server.perform(Call.create(kind, object));
  }

  <T extends Message> void create(Kind<T> kind, String yaml) {
    create(kind, YamlFile.parse("object", yaml).object(kind));
  }

  void patchStatus(Kind<?> kind, String name, String yaml) {
    server.perform(
        call(Call.Verb.PATCH, kind, name)
            .subresource("status")
            .body(PatchType.STRATEGIC, YamlFile.parse("patch", yaml).toJson()));
  }

  void patch(Kind<?> kind, String name, String yaml) {
    server.perform(
        call(Call.Verb.PATCH, kind, name)
            .body(PatchType.STRATEGIC, YamlFile.parse("patch", yaml).toJson()));
  }

  void delete(Kind<?> kind, String name) {
    server.perform(
        call(Call.Verb.DELETE, kind, name)
            .body(Kinds.DELETE_OPTIONS, DeleteOptions.getDefaultInstance()));
  }

  Node nodeObject(int index) {
    return server.get(Kinds.NODE, "", node(index));
  }

  List<String> names(Kind<?> kind) {
    return server.all(kind).stream().map(object -> ObjectMetas.of(object).getName()).toList();
  }

  List<Pod> pods() {
    return server.all(Kinds.POD);
  }

  Pod get(String pod) {
    return server.get(Kinds.POD, NAMESPACE, pod);
  }

  PodStatus status(String pod) {
    return get(pod).getStatus();
  }

  ContainerStatus container(String pod) {
    return status(pod).getContainerStatuses(0);
  }

  String condition(String pod, String type) {
    return Pods.condition(get(pod), type).orElseThrow().getStatus();
  }

  /** Those of the pods that have one. */
  List<String> podIps() {
    return pods().stream()
        .map(pod -> pod.getStatus().getPodIP())
        .filter(ip -> !ip.isEmpty())
        .toList();
  }

  List<Event> events(String about) {
    return server.all(Kinds.EVENT).stream()
        .filter(event -> event.getInvolvedObject().getName().equals(about))
        .toList();
  }

  /** The logged requests of one sort, such as {@code list pods}. */
  List<AuditEvent> sent(String what) {
    return server.log().stream().filter(sent -> sent.what().equals(what)).toList();
  }

  private static Call call(Call.Verb verb, Kind<?> kind, String name) {
    return Call.to(verb, kind, kind.namespaced() ? NAMESPACE : "", name);
  }
}
