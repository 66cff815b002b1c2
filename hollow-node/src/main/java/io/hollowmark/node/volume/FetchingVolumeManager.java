package io.hollowmark.node.volume;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.authentication.v1.TokenRequest;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;

/** Mounts a pod's volumes with a kubelet's requests, and keeps its tokens and claims fresh. */
final class FetchingVolumeManager implements VolumeManager {
  private static final Backoff RETRY =
      new Backoff(Duration.ofMillis(500), Duration.ofSeconds(122), 0);

  /** A kubelet syncs each pod every 60 to 90 seconds. */
  private static final Duration RESYNC = Duration.ofMinutes(1);

  private static final double RESYNC_JITTER = 0.5;
  private static final Duration FIRST_RESYNC = Duration.ofSeconds(1);
  private static final Duration LONGEST_TOKEN_USE = Duration.ofHours(24);
  private static final double TOKEN_USE = 0.8;

  /** The attacher says why, so the kubelet records no Event. */
  private static final String NOT_ATTACHED = "the volume is not attached to this node";

  private final ApiClient client;
  private final WatchBasedManager watches;
  private final RandomGenerator random;
  private final String namespace;
  private final String name;
  private final String uid;
  private final String node;
  private final String serviceAccount;
  private final List<WatchBasedManager.Watch> mounts;
  private final List<WatchBasedManager.Watch> environment;

  /** The next renewal of each token and claim that has been fetched. */
  private final Map<Object, Cancellable> renewals = new LinkedHashMap<>(2);

  private List<VolumeToMount> unmounted;
  private Cancellable timer = Cancellable.NOTHING;
  private boolean released;

  FetchingVolumeManager(
      Pod pod, ApiClient client, WatchBasedManager watches, RandomGenerator random) {
    this.client = client;
    this.watches = watches;
    this.random = random;
    namespace = pod.getMetadata().getNamespace();
    name = pod.getMetadata().getName();
    uid = pod.getMetadata().getUid();
    node = pod.getSpec().getNodeName().intern();
    serviceAccount = pod.getSpec().getServiceAccountName().intern();
    unmounted = VolumeToMount.of(pod);
    List<ConfigReference> kept = new ArrayList<>();
    unmounted.forEach(volume -> kept.addAll(volume.objects()));
    pod.getSpec()
        .getImagePullSecretsList()
        .forEach(secret -> kept.add(ConfigReference.whole(true, secret, true)));
    List<ConfigReference> readOnce = new ArrayList<>();
    Iterables.concat(pod.getSpec().getInitContainersList(), pod.getSpec().getContainersList())
        .forEach(container -> readOnce.addAll(ConfigReference.ofEnvironment(container)));
    mounts = hold(kept, true);
    environment = hold(readOnce, false);
  }

  @Override
  public void mount(long now, Duration delay, Listener listener) {
    timer = client.loop().after(delay, () -> attempt(0, delay, listener));
  }

  @Override
  public Optional<String> problemWith(List<ConfigReference> needs) {
    for (ConfigReference need : needs) {
      Optional<String> problem =
          watches
              .of(namespace, need)
              .problem(
                  need,
                  key ->
                      "couldn't find key "
                          + key
                          + " in "
                          + (need.secret() ? "Secret " : "ConfigMap ")
                          + namespace
                          + "/"
                          + need.name());
      if (problem.isPresent()) {
        return problem;
      }
    }
    return Optional.empty();
  }

  @Override
  public void release() {
    if (!released) {
      released = true;
      timer.cancel();
      renewals.values().forEach(Cancellable::cancel);
      mounts.forEach(watch -> watch.release(true));
      environment.forEach(watch -> watch.release(false));
    }
  }

  private List<WatchBasedManager.Watch> hold(List<ConfigReference> needs, boolean mounted) {
    List<WatchBasedManager.Watch> held = new ArrayList<>();
    needs.stream()
        .filter(need -> !need.name().isEmpty())
        .forEach(need -> held.add(watches.hold(namespace, need, mounted)));
    return List.copyOf(held);
  }

  private void attempt(int failures, Duration lead, Listener listener) {
    long since = client.loop().nanos() - lead.toNanos();
    List<VolumeToMount> failed = new ArrayList<>();
    List<Future<?>> work =
        new ArrayList<>(Lists.transform(environment, WatchBasedManager.Watch::settled));
    for (VolumeToMount volume : unmounted) {
      work.add(
          setUp(volume)
              .onFailure(
                  failure -> {
                    failed.add(volume);
                    if (!released && !NOT_ATTACHED.equals(failure.getMessage())) {
                      listener.mountFailed(
                          "MountVolume.SetUp failed for volume \""
                              + volume.name()
                              + "\" : "
                              + failure.getMessage());
                    }
                  }));
    }
    Future.join(work)
        .onComplete(
            all -> {
              unmounted = List.copyOf(failed);
              timer = Cancellable.NOTHING;
              if (released) {
                return;
              }
              if (failed.isEmpty()) {
                listener.mounted(since);
              } else {
                timer =
                    client
                        .loop()
                        .after(RETRY.delay(failures), () -> attempt(failures + 1, lead, listener));
              }
            });
  }

  private Future<?> setUp(VolumeToMount volume) {
    List<Future<?>> parts = new ArrayList<>();
    volume.tokens().stream()
        .filter(token -> !renewals.containsKey(token))
        .forEach(token -> parts.add(requestToken(token)));
    volume.objects().stream()
        .filter(need -> !need.name().isEmpty())
        .forEach(need -> parts.add(read(need)));
    if (!volume.claim().isEmpty()) {
      // A kubelet reads the claim once more, to see whether its file system must grow.
      parts.add(
          readClaim(volume.claim())
              .compose(
                  bound ->
                      bound
                              .getMetadata()
                              .getAnnotationsOrDefault(HollowLabels.ATTACHED_TO, node)
                              .equals(node)
                          ? claim(volume.claim())
                          : Future.<PersistentVolumeClaim>failedFuture(NOT_ATTACHED))
              .onSuccess(read -> rereadClaim(volume.claim(), FIRST_RESYNC)));
    }
    return Future.join(parts);
  }

  private Future<Void> read(ConfigReference need) {
    WatchBasedManager.Watch watch = watches.of(namespace, need);
    return watch
        .settled()
        .compose(
            settled ->
                released
                    ? succeededFuture()
                    : watch
                        .problem(
                            need,
                            key ->
                                need.secret()
                                    ? "references non-existent secret key: " + key
                                    : "configmap references non-existent config key: " + key)
                        .map(Future::<Void>failedFuture)
                        .orElseGet(Future::succeededFuture));
  }

  @CanIgnoreReturnValue
  private Future<?> requestToken(VolumeToMount.Token token) {
    TokenRequest.Builder request = TokenRequest.newBuilder();
    request
        .getSpecBuilder()
        .setExpirationSeconds(token.seconds())
        .getBoundObjectRefBuilder()
        .setKind("Pod")
        .setApiVersion("v1")
        .setName(name)
        .setUID(uid);
    if (!token.audience().isEmpty()) {
      request.getSpecBuilder().addAudiences(token.audience());
    }
    return client
        .send(
            Call.to(Call.Verb.POST, Kinds.SERVICE_ACCOUNT, namespace, serviceAccount)
                .subresource("token")
                .body(Kinds.TOKEN_REQUEST, request.build()),
            Kinds.TOKEN_REQUEST)
        .transform(
            issued -> {
              if (issued.failed() && !renewals.containsKey(token)) {
                return failedFuture("failed to fetch token: " + issued.cause().getMessage());
              }
              // The server may shorten the token's life. The sync of the pod that follows the due
              // time renews it.
              long seconds =
                  issued.failed()
                      ? 0
                      : Math.min(
                          LONGEST_TOKEN_USE.toSeconds(),
                          (long) (TOKEN_USE * issued.result().getSpec().getExpirationSeconds()));
              later(
                  token,
                  seconds == 0
                      ? resync()
                      : Duration.ofSeconds(seconds).plusNanos(random.nextLong(resync().toNanos())),
                  () -> requestToken(token));
              return succeededFuture();
            });
  }

  private Future<PersistentVolumeClaim> claim(String claim) {
    return client.get(Kinds.PERSISTENT_VOLUME_CLAIM, namespace, claim);
  }

  private Future<PersistentVolume> readClaim(String claim) {
    return claim(claim)
        .compose(
            found ->
                found.getStatus().getPhase().equals("Bound")
                    ? client.get(Kinds.PERSISTENT_VOLUME, "", found.getSpec().getVolumeName())
                    : Future.<PersistentVolume>failedFuture("PVC is not bound"))
        .recover(
            failure ->
                failedFuture(
                    "error processing PVC "
                        + namespace
                        + "/"
                        + claim
                        + ": "
                        + failure.getMessage()));
  }

  private void rereadClaim(String claim, Duration delay) {
    later(claim, delay, () -> readClaim(claim).onComplete(read -> rereadClaim(claim, resync())));
  }

  private Duration resync() {
    return Backoff.jittered(RESYNC, RESYNC_JITTER, random);
  }

  private void later(Object what, Duration delay, Runnable task) {
    if (!released) {
      requireNonNullElse(renewals.put(what, client.loop().after(delay, task)), Cancellable.NOTHING)
          .cancel();
    }
  }
}
