package io.hollowmark.node.pod;

import com.google.common.base.Joiner;
import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodIP;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.node.behaviour.ContainerBehaviour;
import io.hollowmark.node.behaviour.PodBehaviour;
import io.hollowmark.node.volume.VolumeManager;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Loop;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes one admitted pod from its arrival to its end, on one timer.
 *
 * <p>Like a kubelet it goes over the pod whenever something has changed: it first reports, and then
 * acts. So the reason why a container could not be started shows only at the next pass, 10 to 15
 * seconds later.
 */
final class PodWorker implements PodHandler, HollowContainer.Surroundings, VolumeManager.Listener {
  private static final long NO_TIME = HollowContainer.NO_TIME;
  private static final Duration MOUNT_DELAY = Duration.ofMillis(200);
  private static final Duration RETRY_DELAY = Duration.ofSeconds(10);
  private static final double RETRY_JITTER = 0.5;
  private static final long SANDBOX_STOP_NANOS = Duration.ofMillis(300).toNanos();
  private static final long COMPLETION_NANOS = Duration.ofMillis(1200).toNanos();
  private static final long UNMOUNT_NANOS = Duration.ofMillis(500).toNanos();
  private static final long DEFAULT_GRACE_SECONDS = 30;
  private static final StatusReason DEADLINE =
      new StatusReason(
          "DeadlineExceeded", "Pod was active on the node longer than the specified deadline");

  private final PodDependencies host;
  private final PodSource server;
  private final Loop loop;
  private final ObjectMeta name;
  private final PodStatusManager writer;
  private final PodContainers containers;
  private final VolumeManager volumes;
  private final String restartPolicy;
  private final boolean hostNetwork;
  private final long graceNanos;
  private final long arrival;
  private final long startTime;

  private PodAdmission.@Nullable Claim claim;
  private PodBehaviour script;
  private List<String> addresses = List.of();
  private PodWorkerState stage = PodWorkerState.ACTIVE;
  private @Nullable StatusReason eviction;
  private @Nullable Runnable forget;
  private long generation;
  private boolean mounted;
  private boolean sandbox;
  private boolean launched;

  private Cancellable timer = Cancellable.NOTHING;

  /** While active, the next try after a failure; later, the earliest move to the next stage. */
  private long nextPass = NO_TIME;

  /** While active, the pod's active deadline; later, the end of its grace period. */
  private long deadline = NO_TIME;

  /**
   * @param name the pod's namespace, name, uid and first resource version
   */
  PodWorker(Pod pod, ObjectMeta name, PodDependencies host, PodSource server) {
    this.host = host;
    this.server = server;
    this.name = name;
    loop = server.client().loop();
    arrival = loop.nanos();
    PodSpec spec = pod.getSpec();
    restartPolicy = spec.getRestartPolicy().intern();
    hostNetwork = spec.getHostNetwork();
    graceNanos =
        grace(
            spec.hasTerminationGracePeriodSeconds()
                ? spec.getTerminationGracePeriodSeconds()
                : DEFAULT_GRACE_SECONDS);
    startTime =
        pod.getStatus().hasStartTime()
            ? pod.getStatus().getStartTime().getSeconds()
            : loop.now().getEpochSecond();
    generation = pod.getMetadata().getGeneration();
    claim = host.admission().take(pod);
    script = host.scripts().apply(pod);
    writer = new PodStatusManager(server, name);
    volumes = Pods.terminating(pod) ? VolumeManager.IMAGINED : server.volumes(pod);
    containers = new PodContainers(this, spec, script);
  }

  /** A pod that has a status goes on from there. */
  void start(Pod pod, boolean endpointAddress) {
    script.complaints().forEach(this::complain);
    containers.adopt(pod.getStatus(), arrival);
    launched = containers.launched();
    sandbox =
        Pods.condition(pod, "PodReadyToStartContainers")
            .filter(condition -> condition.getStatus().equals("True"))
            .isPresent();
    if (hostNetwork) {
      String reserved = host.addresses().reserved();
      addresses =
          List.of(
              endpointAddress || pod.getStatus().getPodIP().equals(reserved)
                  ? reserved
                  : host.address());
    } else if (!pod.getStatus().getPodIP().isEmpty()) {
      addresses =
          pod.getStatus().getPodIPsCount() == 0
              ? List.of(pod.getStatus().getPodIP())
              : List.copyOf(Lists.transform(pod.getStatus().getPodIPsList(), PodIP::getIp));
      host.addresses().hold(addresses);
    }
    setActiveDeadline(pod, arrival);
    report();
    endIfAsked(pod, arrival);
    if (stage == PodWorkerState.ACTIVE) {
      volumes.mount(
          arrival, Comparators.min(MOUNT_DELAY, script.containers().get(0).startDelay()), this);
    }
    schedule();
  }

  void useEndpointAddress() {
    if (hostNetwork && stage == PodWorkerState.ACTIVE) {
      addresses = List.of(host.addresses().reserved());
      report();
    }
  }

  @Override
  public void observe(Pod pod) {
    long now = loop.nanos();
    PodBehaviour revised = stage == PodWorkerState.ACTIVE ? host.scripts().apply(pod) : script;
    if (stage != PodWorkerState.FINISHED
        && (generation != pod.getMetadata().getGeneration() || !revised.equals(script))) {
      generation = pod.getMetadata().getGeneration();
      revised.complaints().stream()
          .filter(complaint -> !script.complaints().contains(complaint))
          .forEach(this::complain);
      script = revised;
      if (stage == PodWorkerState.ACTIVE && !Pods.terminating(pod)) {
        containers.revise(pod.getSpec(), script, now);
        setActiveDeadline(pod, now);
        pass(now);
      } else {
        report();
      }
      schedule();
    }
    endIfAsked(pod, now);
    writer.observe(pod);
  }

  @Override
  public void removed(Runnable then) {
    forget = then;
    writer.halt();
    releaseClaim();
    if (stage == PodWorkerState.FINISHED) {
      then.run();
    } else {
      end(loop.nanos(), grace(0), 0);
      schedule();
    }
  }

  @Override
  public void halt() {
    timer.cancel();
    writer.halt();
    volumes.release();
  }

  @Override
  public void mounted(long since) {
    mounted = true;
    if (stage == PodWorkerState.ACTIVE) {
      act(loop.nanos(), since);
      schedule();
    }
  }

  @Override
  public void mountFailed(String message) {
    event("", EventRecorder.WARNING, "FailedMount", message);
  }

  private void wake() {
    long now = loop.nanos();
    boolean changed = containers.advance(now);
    switch (stage) {
      case ACTIVE -> {
        if (now >= deadline && !containers.over()) {
          eviction = DEADLINE;
          report();
          repeatEviction();
          end(now, graceNanos, 0);
        } else if (changed || now >= nextPass || now >= deadline) {
          pass(now);
        }
      }
      case STOPPING -> continueStopping(now);
      case STOPPED -> finish();
      case FINISHED -> {}
    }
    schedule();
  }

  private void pass(long now) {
    report();
    act(now, now);
  }

  private void act(long now, long turn) {
    if (containers.over()) {
      end(now, graceNanos, COMPLETION_NANOS);
      return;
    }
    int running = containers.up();
    boolean unhindered = !mounted || (hasAddresses() && containers.prompt(now, turn));
    nextPass =
        unhindered
            ? NO_TIME
            : now + Backoff.jittered(RETRY_DELAY, RETRY_JITTER, host.random()).toNanos();
    if (containers.up() > running) {
      pass(now);
    }
  }

  private boolean hasAddresses() {
    if (addresses.isEmpty()) {
      addresses = host.addresses().take();
    }
    if (addresses.isEmpty()) {
      warn(
          "FailedCreatePodSandBox",
          "Failed to create pod sandbox: no IP addresses available in range set: "
              + Joiner.on(',').join(host.addresses().ranges()));
    }
    return !addresses.isEmpty();
  }

  private void setActiveDeadline(Pod pod, long now) {
    long age =
        pod.getStatus().hasStartTime()
            ? Duration.between(Instant.ofEpochSecond(startTime), loop.now()).toNanos()
            : now - arrival;
    deadline =
        pod.getSpec().hasActiveDeadlineSeconds()
            ? now + TimeUnit.SECONDS.toNanos(pod.getSpec().getActiveDeadlineSeconds()) - age
            : NO_TIME;
  }

  /** Another client has deleted the pod, or declared it over. */
  private void endIfAsked(Pod pod, long now) {
    if (Pods.finished(pod)) {
      releaseClaim();
    }
    if (!stage.stopped() && (Pods.terminating(pod) || Pods.finished(pod))) {
      end(
          now,
          Pods.terminating(pod)
              ? grace(pod.getMetadata().getDeletionGracePeriodSeconds())
              : graceNanos,
          0);
      schedule();
    }
  }

  /**
   * Begins to stop the pod, or shortens its grace period. It stops no sooner than after the pause.
   */
  private void end(long now, long grace, long pause) {
    if (stage == PodWorkerState.ACTIVE) {
      stage = PodWorkerState.STOPPING;
      deadline = NO_TIME;
      containers.retire(now);
      nextPass = now + (containers.up() > 0 ? pause : Math.max(pause, SANDBOX_STOP_NANOS));
    }
    if (stage == PodWorkerState.STOPPING) {
      deadline = Math.min(deadline, now + grace);
      containers.stop(now, deadline);
    }
  }

  private void continueStopping(long now) {
    containers.stop(now, deadline);
    if (containers.up() == 0 && now >= nextPass) {
      stage = PodWorkerState.STOPPED;
      nextPass = now + UNMOUNT_NANOS;
      releaseClaim();
      report();
    }
  }

  private void finish() {
    stage = PodWorkerState.FINISHED;
    nextPass = NO_TIME;
    volumes.release();
    if (!hostNetwork) {
      host.addresses().release(addresses);
    }
    writer.ended();
    report();
    if (forget != null) {
      forget.run();
    }
  }

  private void releaseClaim() {
    if (claim != null) {
      host.admission().release(claim);
      claim = null;
    }
  }

  private void report() {
    if (!launched && containers.launched()) {
      launched = true;
      host.started().accept(name.getUid(), loop.nanos());
    }
    repeatEviction();
    // That the pod has begun to stop changes nothing in its status.
    writer.report(
        new PodRuntimeStatus(
            stage == PodWorkerState.STOPPING ? PodWorkerState.ACTIVE : stage,
            containers.facts(),
            sandbox,
            host.address(),
            sandbox || hostNetwork ? addresses : List.of(),
            startTime,
            generation,
            eviction));
  }

  /** A kubelet says it each time that it works out the pod's status. */
  private void repeatEviction() {
    if (eviction != null) {
      event("", EventRecorder.NORMAL, eviction.reason(), eviction.message());
    }
  }

  private void schedule() {
    timer.cancel();
    long due =
        switch (stage) {
          case ACTIVE -> Longs.min(containers.due(), nextPass, deadline);
          case STOPPING -> containers.up() > 0 ? containers.due() : nextPass;
          case STOPPED, FINISHED -> nextPass;
        };
    timer =
        due == NO_TIME
            ? Cancellable.NOTHING
            : loop.after(Duration.ofNanos(due - loop.nanos()), this::wake);
  }

  /** Even a grace period of none leaves a container a second. */
  private static long grace(long seconds) {
    return TimeUnit.SECONDS.toNanos(
        Longs.constrainToRange(seconds, 1, ContainerBehaviour.NEVER.toSeconds()));
  }

  private void complain(String complaint) {
    warn("InvalidAnnotation", complaint);
  }

  /** For what users must hear with any traffic. */
  private void warn(String reason, String message) {
    server
        .events()
        .record(EventRecorder.reference(Kinds.POD, name), EventRecorder.WARNING, reason, message);
  }

  @Override
  public void event(String fieldPath, String type, String reason, String message) {
    if (server.narrates()) {
      server
          .events()
          .record(
              EventRecorder.reference(Kinds.POD, name).toBuilder().setFieldPath(fieldPath).build(),
              type,
              reason,
              message);
    }
  }

  @Override
  public ObjectMeta pod() {
    return name;
  }

  @Override
  public String restartPolicy() {
    return restartPolicy;
  }

  @Override
  public long arrival() {
    return arrival;
  }

  @Override
  public long graceNanos() {
    return graceNanos;
  }

  @Override
  public Instant wallClock() {
    return loop.now();
  }

  @Override
  public ImageManager images() {
    return host.images();
  }

  @Override
  public VolumeManager volumes() {
    return volumes;
  }

  @Override
  public void sandboxReady() {
    sandbox = true;
  }
}
