package io.hollowmark.node.pod;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.math.LongMath;
import io.hollowmark.client.event.EventRecorder;
import io.hollowmark.k8s.core.v1.ContainerStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.node.behaviour.ContainerBehaviour;
import io.hollowmark.node.volume.VolumeManager;
import io.hollowmark.runtime.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One pretend container: pulled, started, probed, stopped and restarted. It has no timer of its
 * own: it says when it is next {@link #due}, on the loop's monotonic clock, and its pod calls then.
 */
final class HollowContainer {
  static final long NO_TIME = Long.MAX_VALUE;

  /** A kubelet's, for restarts and for pulls. */
  private static final Backoff BACKOFF =
      new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(5), 0);

  private static final Duration FORGIVEN_AFTER = Duration.ofMinutes(10);

  /** The least time between two tries to make a container, as between a kubelet's failed syncs. */
  private static final Duration CREATE_RETRY = Duration.ofSeconds(10);

  private static final int KILLED = 137;
  private static final int INTERRUPTED = 143;

  /** The pod, as its containers see it. */
  interface Surroundings {
    ObjectMeta pod();

    String restartPolicy();

    long arrival();

    long graceNanos();

    Instant wallClock();

    ImageManager images();

    VolumeManager volumes();

    /** A container is about to be made, so the sandbox is there. */
    void sandboxReady();

    void event(String fieldPath, String type, String reason, String message);
  }

  private enum Step {
    IDLE,
    CREATING,
    PULLING,
    RUNNING,
    STOPPING
  }

  private final Surroundings pod;
  private ContainerConfig plan;
  private ContainerBehaviour behaviour;
  private ContainerRuntimeStatus facts = ContainerRuntimeStatus.NEW;
  private @Nullable ProbeWorker probes;
  private Step step = Step.IDLE;

  /** When the step began; for an idle container, when it exited or its pull failed. */
  private long since;

  /** After a pull that no start could follow, when to pull again at the earliest. */
  private long retryAt = Long.MIN_VALUE;

  private long due = NO_TIME;
  private int stopCode;
  private int crashes;
  private int failedPulls;
  private boolean created;
  private boolean retired;

  HollowContainer(Surroundings pod, ContainerConfig plan, ContainerBehaviour behaviour) {
    this.pod = pod;
    this.plan = plan;
    this.behaviour = behaviour;
  }

  ContainerConfig plan() {
    return plan;
  }

  ContainerRuntimeStatus facts() {
    return facts;
  }

  long due() {
    return due;
  }

  boolean up() {
    return step == Step.RUNNING || step == Step.STOPPING;
  }

  /** Goes on from the status that an earlier kubelet wrote. */
  void adopt(ContainerStatus status, long now) {
    facts = ContainerRuntimeStatus.read(status);
    ContainerRuntimeStatus.Run run = facts.run();
    since = now;
    if (run != null && run.running()) {
      step = Step.RUNNING;
      since =
          now
              - Math.max(
                  0,
                  Duration.between(Instant.ofEpochSecond(run.startedAt()), pod.wallClock())
                      .toNanos());
      watch(now);
    } else if (run != null && facts.waiting() == null && !restartsAfter(run.exitCode(), false)) {
      facts = facts.retired();
    }
  }

  /** Follows an edit of the pod. */
  void revise(ContainerConfig newPlan, ContainerBehaviour newBehaviour, long now) {
    if (plan.equals(newPlan) && behaviour.equals(newBehaviour)) {
      return;
    }
    plan = newPlan;
    behaviour = newBehaviour;
    failedPulls = 0;
    if (step == Step.RUNNING) {
      watch(now);
    }
  }

  /**
   * Starts the container if it should run and does not. Returns false if it cannot be yet, and must
   * be prompted again.
   *
   * @param turn when its turn came, from when the start delay counts
   */
  boolean prompt(long now, long turn) {
    if (step == Step.RUNNING
        && plan.role() != ContainerConfig.Role.INIT
        && !requireNonNull(facts.run()).image().equals(plan.image())) {
      kill(
          "Container " + plan.name() + " definition changed, will be restarted",
          now,
          now + pod.graceNanos());
    }
    if (step != Step.IDLE || facts.over()) {
      return true;
    }
    if (created) {
      return now >= retryAt && pull(now);
    }
    if (backingOff(now)) {
      String where =
          pod.pod().getName() + "_" + pod.pod().getNamespace() + "(" + pod.pod().getUid() + ")";
      event(
          EventRecorder.WARNING,
          "BackOff",
          "Back-off restarting failed container " + plan.name() + " in pod " + where);
      return waitFor(
          "CrashLoopBackOff",
          "back-off "
              + GoDuration.format(BACKOFF.delay(crashes - 1))
              + " restarting failed container="
              + plan.name()
              + " pod="
              + where);
    }
    step = Step.CREATING;
    due = turn + behaviour.startDelay().toNanos();
    return true;
  }

  /** Takes the step that is due. Returns whether the pod should now be gone over. */
  boolean advance(long now) {
    due = NO_TIME;
    return switch (step) {
      case CREATING -> {
        pod.sandboxReady();
        created = true;
        yield !pull(now) || step == Step.RUNNING;
      }
      case PULLING -> !pulled(now) || step == Step.RUNNING;
      case RUNNING -> run(now);
      case STOPPING -> {
        exit(stopCode, true, now);
        // A restart that follows at once is reported as one change.
        yield facts.over() || backingOff(now) || !prompt(now, now);
      }
      case IDLE -> false;
    };
  }

  /** Runs the readiness probe out of turn. */
  void probeIfUnready(long now) {
    if (step == Step.RUNNING && requireNonNull(probes).failsOutOfTurn(now - since)) {
      probeFailed("Readiness");
    }
  }

  /** It will not be started again. One that runs goes on until it is stopped. */
  void retire() {
    retired = true;
    if (!up()) {
      step = Step.IDLE;
      due = NO_TIME;
      facts = facts.retired();
    }
  }

  /** Asks it to stop, and kills it at the deadline. A later call may bring that forward. */
  void stop(long now, long deadline) {
    if (step == Step.RUNNING) {
      kill("Stopping container " + plan.name(), now, deadline);
    } else {
      endBy(deadline);
    }
  }

  private boolean backingOff(long now) {
    return crashes > 0 && now - since < BACKOFF.delay(crashes - 1).toNanos();
  }

  private boolean pull(long now) {
    step = Step.IDLE;
    Duration length = behaviour.imagePull();
    String image = "\"" + plan.image() + "\"";
    boolean fails = ContainerBehaviour.NEVER.equals(length);
    boolean present = length == null || (!fails && pod.images().has(plan.image()));
    if (present && !plan.pullPolicy().equals("Always")) {
      event(
          EventRecorder.NORMAL,
          "Pulled",
          "Container image " + image + " already present on machine");
      return start(now);
    }
    if (plan.pullPolicy().equals("Never")) {
      String message = "Container image " + image + " is not present with pull policy of Never";
      event(EventRecorder.WARNING, "ErrImageNeverPull", message);
      return failPull("ErrImageNeverPull", message);
    }
    String notFound = "rpc error: code = NotFound desc = image " + image + " not found";
    if (failedPulls > 0 && now - since < BACKOFF.delay(failedPulls - 1).toNanos()) {
      event(EventRecorder.NORMAL, "BackOff", "Back-off pulling image " + image);
      return failPull(
          "ImagePullBackOff", "Back-off pulling image " + image + ": ErrImagePull: " + notFound);
    }
    event(EventRecorder.NORMAL, "Pulling", "Pulling image " + image);
    since = now;
    if (fails) {
      failedPulls++;
      event(EventRecorder.WARNING, "Failed", "Failed to pull image " + image + ": " + notFound);
      return failPull("ErrImagePull", notFound);
    }
    step = Step.PULLING;
    due = length == null ? now : pod.images().pull(plan.image(), length, now);
    return true;
  }

  private boolean pulled(long now) {
    step = Step.IDLE;
    Duration waited = Duration.ofNanos(now - since);
    Duration length =
        Comparators.min(waited, requireNonNullElse(behaviour.imagePull(), Duration.ZERO));
    pod.images().arrived(plan.image());
    event(
        EventRecorder.NORMAL,
        "Pulled",
        "Successfully pulled image \""
            + plan.image()
            + "\" in "
            + GoDuration.format(length)
            + " ("
            + GoDuration.format(waited)
            + " including waiting). Image size: "
            + ImageManager.SIZE_BYTES
            + " bytes.");
    boolean started = start(now);
    if (!started) {
      retryAt = now + CREATE_RETRY.toNanos();
    }
    return started;
  }

  private boolean failPull(String reason, String message) {
    event(EventRecorder.WARNING, "Failed", "Error: " + reason);
    return waitFor(reason, message);
  }

  private boolean start(long now) {
    Optional<String> problem = pod.volumes().problemWith(plan.environment());
    if (problem.isPresent()) {
      event(EventRecorder.WARNING, "Failed", "Error: " + problem.get());
      return waitFor("CreateContainerConfigError", problem.get());
    }
    event(EventRecorder.NORMAL, "Created", "Created container: " + plan.name());
    event(EventRecorder.NORMAL, "Started", "Started container " + plan.name());
    ContainerRuntimeStatus.Run last = facts.run();
    crashes += last == null ? 0 : 1;
    facts =
        new ContainerRuntimeStatus(
            ContainerRuntimeStatus.Run.begun(
                last == null ? 0 : last.restarts() + 1,
                plan.image(),
                pod.wallClock().getEpochSecond()),
            last,
            null,
            false,
            false,
            false);
    created = false;
    step = Step.RUNNING;
    since = now;
    watch(now);
    return true;
  }

  private void watch(long now) {
    probes = new ProbeWorker(plan, behaviour, pod.arrival() - since, now - since, facts.ready());
    noteProbes(probes);
  }

  private void noteProbes(ProbeWorker results) {
    facts = facts.probed(results.started(), results.ready());
    long age = Math.min(behaviour.runFor().toNanos(), results.next());
    due = age >= ContainerBehaviour.NEVER.toNanos() ? NO_TIME : since + age;
  }

  private boolean run(long now) {
    if (now - since >= behaviour.runFor().toNanos()) {
      exit(behaviour.exitCode(), false, now);
      return true;
    }
    ContainerRuntimeStatus before = facts;
    ProbeWorker results = requireNonNull(probes);
    results.advance(now - since, this::probeFailed);
    noteProbes(results);
    if (results.dead()) {
      kill(
          "Container " + plan.name() + " failed liveness probe, will be restarted",
          now,
          now + pod.graceNanos());
    }
    return !facts.equals(before);
  }

  private void kill(String why, long now, long deadline) {
    event(EventRecorder.NORMAL, "Killing", why);
    step = Step.STOPPING;
    // Work that is cut short has not succeeded.
    stopCode =
        behaviour.exitCode() == 0 && behaviour.runFor().compareTo(ContainerBehaviour.NEVER) < 0
            ? INTERRUPTED
            : behaviour.exitCode();
    due =
        LongMath.saturatedAdd(
            now,
            TimeUnit.MILLISECONDS.toNanos(
                plan.preStopSleep().plus(behaviour.stopDelay()).toMillis()));
    endBy(deadline);
  }

  private void endBy(long deadline) {
    if (step == Step.STOPPING && deadline < due) {
      due = deadline;
      stopCode = KILLED;
    }
  }

  private void exit(int code, boolean killed, long now) {
    if (now - since > FORGIVEN_AFTER.toNanos()) {
      crashes = 0;
    }
    boolean completed = plan.role() == ContainerConfig.Role.INIT && code == 0;
    facts =
        new ContainerRuntimeStatus(
            requireNonNull(facts.run()).ended(pod.wallClock().getEpochSecond(), code),
            facts.previous(),
            null,
            false,
            completed,
            !restartsAfter(code, killed));
    probes = null;
    step = Step.IDLE;
    since = now;
  }

  private boolean restartsAfter(int code, boolean killed) {
    if (retired || plan.role() == ContainerConfig.Role.SIDECAR) {
      return !retired;
    }
    return switch (pod.restartPolicy()) {
      case "Never" -> false;
      case "OnFailure" -> code != 0 || killed;
      default -> code != 0 || plan.role() == ContainerConfig.Role.APP;
    };
  }

  private boolean waitFor(String reason, String message) {
    facts = facts.waitingFor(new StatusReason(reason, message));
    return false;
  }

  private void probeFailed(String probe) {
    event(EventRecorder.WARNING, "Unhealthy", probe + " probe failed: ");
  }

  private void event(String type, String reason, String message) {
    pod.event(plan.fieldPath(), type, reason, message);
  }
}
