package io.hollowmark.node.kubelet;

import static io.hollowmark.runtime.Future.succeededFuture;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.node.address.PodAddresses;
import io.hollowmark.node.numa.NumaZones;
import io.hollowmark.node.pod.PodManager;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.CannotRun;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Promise;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One hollow node, from its start to its stop. It keeps nothing that the API does not hold, so a
 * restart is a new instance. Confined to its uplink's loop.
 */
public final class Kubelet implements NodeStatusUpdater.Listener {
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  private final KubeletConfig machine;
  private final KubeletClients uplink;
  private final LeaseMetrics vitals;
  private final NodeEvents events;
  private final NodeRegistration registration;
  private final NodeLeaseController lease;
  private final NodeStatusUpdater reporter;
  private final PodAddresses addresses;
  private final @Nullable NumaZones zones;
  private final PodManager pods;
  private final Promise<Void> started = Promise.promise();

  /**
   * @param onHostNetwork hears of each pod that gets the node's own address
   */
  public Kubelet(
      KubeletConfig machine,
      KubeletClients uplink,
      LeaseMetrics vitals,
      Consumer<Pod> onHostNetwork,
      RandomGenerator random) {
    this.machine = machine;
    this.uplink = uplink;
    this.vitals = vitals;
    events = new NodeEvents(uplink, machine.name());
    registration = new NodeRegistration(uplink, machine, events);
    lease = new NodeLeaseController(uplink.heartbeats(), machine, vitals, random);
    addresses = new PodAddresses(machine.podRanges(), machine.sharedPodAddresses());
    zones =
        machine.numa() == null
            ? null
            : new NumaZones(machine.name(), machine.numa(), uplink.operator());
    reporter = new NodeStatusUpdater(uplink.heartbeats(), machine, events, this, random);
    pods =
        new PodManager(
            machine.address(),
            addresses,
            reporter.images(),
            zones,
            machine.scripts(),
            machine.started(),
            reporter::latest,
            onHostNetwork,
            random);
  }

  /**
   * Succeeds once the node is Ready and has listed its pods, or is stopped. When it fails for lack
   * of time the node keeps trying.
   *
   * @param configuredUid of a Node that has had the machine's labels, taints and ranges before, and
   *     keeps what others made of them
   */
  public Future<Void> start(String configuredUid) {
    registration.takeAsConfigured(configuredUid);
    Cancellable timeout =
        uplink
            .client()
            .loop()
            .after(
                START_TIMEOUT,
                () ->
                    started.tryFail(
                        new CannotRun(
                            "the node "
                                + machine.name()
                                + " has not started after "
                                + GoDuration.format(START_TIMEOUT)
                                + ": "
                                + registration.trouble())));
    uplink.watch(reporter);
    if (uplink.faithful()) {
      lease.start();
    }
    registration
        .prepare()
        .compose(ready -> registration.createNode(ready).compose(node -> announce(node, ready)))
        .compose(ready -> registration.persist(this::run))
        .onComplete(done -> started.tryComplete(), failure -> started.tryFail(explained(failure)));
    return started.future().onComplete(over -> timeout.cancel());
  }

  /** As when a kubelet is killed: it says nothing more, and its Node and pods stay. */
  public void stop() {
    registration.stop();
    lease.stop();
    reporter.stop();
    pods.stop();
    if (zones != null) {
      zones.stop();
    }
    uplink.close();
    started.tryComplete();
  }

  /** What to start the node's next instance with. */
  public String configuredUid() {
    return registration.configuredUid();
  }

  /** Gives host-network pods an address that may be an endpoint, as a loopback one may not. */
  public void useEndpointAddress() {
    pods.useEndpointAddress();
  }

  public int heldAddresses() {
    return addresses.held();
  }

  @Override
  public void changed(Node node) {
    addresses.follow(node);
  }

  @Override
  public void missing() {
    vitals.warnOnce(
        "deleted",
        "the Node "
            + machine.name()
            + " was deleted. Like a kubelet, a hollow node does not register again until it is restarted");
    if (pods.count() > 0) {
      // A kubelet that goes over a pod without a Node makes one up, twice.
      events.describedAnew();
      events.describedAnew();
    }
  }

  @Override
  public void displaced(CannotRun why) {
    if (!started.tryFail(why)) {
      vitals.warnOnce("displaced", "a hollow node has stopped, since " + why.getMessage());
    }
    stop();
  }

  private Future<Void> announce(Node node, boolean ready) {
    return registration
        .persist(() -> reporter.registered(node, ready))
        .compose(
            reported ->
                zones == null
                    ? succeededFuture()
                    : registration.persist(
                        () -> requireNonNull(zones).create(node.getMetadata(), machine.marks())))
        .compose(
            published ->
                ready
                    ? succeededFuture()
                    : registration
                        .ensureCsiNode()
                        .compose(ensured -> registration.persist(reporter::becomeReady)));
  }

  private Future<Void> run() {
    if (!uplink.faithful()) {
      lease.start();
    }
    reporter.start();
    return pods.start(uplink.podServers())
        .onSuccess(
            listed -> {
              if (zones != null) {
                zones.changed();
              }
            });
  }

  private Throwable explained(Throwable failure) {
    if (!(failure instanceof ApiException)) {
      return failure;
    }
    boolean refused = ImmutableSet.of(401, 403).contains(ApiException.code(failure));
    return new CannotRun(
        "the node "
            + machine.name()
            + " cannot start: "
            + failure.getMessage()
            + (refused ? "; try another --node-identity" : ""),
        failure);
  }
}
