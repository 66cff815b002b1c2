package io.hollowmark.conformance.recorder;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.grpc.Status;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A container runtime that calls itself containerd, takes about as long, and runs nothing. Every
 * image can be pulled unless its name holds "missing". Safe for any thread.
 */
final class FakeRuntime {
  private static final Duration RUN_SANDBOX = Duration.ofMillis(500);
  private static final Duration STOP_SANDBOX = Duration.ofMillis(200);
  private static final Duration PULL = Duration.ofSeconds(2);
  private static final Duration CREATE = Duration.ofMillis(50);
  private static final Duration START = Duration.ofMillis(100);
  private static final long IMAGE_BYTES = 25_000_000;

  private record Sandbox(String id, CriMessage config, Instant created, String ip, boolean ready) {
    String state() {
      return ready ? "SANDBOX_READY" : "SANDBOX_NOTREADY";
    }

    /** Fills in what a PodSandbox and a PodSandboxStatus have in common. */
    @CanIgnoreReturnValue
    CriMessage describe(CriMessage into) {
      return into.set("id", id)
          .set("state", state())
          .set("created_at", nanos(created))
          .copy(config, "metadata", "labels", "annotations");
    }
  }

  private final Map<String, Sandbox> sandboxes = new ConcurrentHashMap<>();
  private final Map<String, FakeContainer> containers = new ConcurrentHashMap<>();
  private final Set<String> images = ConcurrentHashMap.newKeySet();
  private final AtomicInteger serial = new AtomicInteger();

  FakeRuntime(List<String> presentImages) {
    images.addAll(presentImages);
  }

  /** Blocks for as long as the call takes. A refusal is thrown as gRPC's status. */
  void answer(String method, CriMessage request, CriMessage response) {
    switch (method) {
      case "Version" ->
          response
              .set("version", "0.1.0")
              .set("runtime_name", "containerd")
              .set("runtime_version", "2.1.0")
              .set("runtime_api_version", "v1");
      case "Status" -> status(response);
      case "RuntimeConfig" -> response.set("linux.cgroup_driver", "CGROUPFS");
      case "RunPodSandbox" -> response.set("pod_sandbox_id", runSandbox(request.message("config")));
      case "StopPodSandbox" -> stopSandbox(request.text("pod_sandbox_id"));
      case "RemovePodSandbox" -> sandboxes.remove(request.text("pod_sandbox_id"));
      case "PodSandboxStatus" -> {
        Sandbox sandbox = find(sandboxes, request.text("pod_sandbox_id"));
        response.set(
            "status",
            sandbox
                .describe(response.message("status"))
                .set("network.ip", sandbox.ip())
                .set(
                    "linux.namespaces.options",
                    sandbox.config().message("linux.security_context.namespace_options")));
      }
      case "ListPodSandbox" ->
          sandboxes.values().stream()
              .filter(
                  sandbox ->
                      selects(
                          request.message("filter"),
                          sandbox.id(),
                          sandbox.state(),
                          sandbox.config()))
              .forEach(sandbox -> response.add("items", sandbox::describe));
      case "CreateContainer" -> {
        take(CREATE);
        String id = newId();
        containers.put(
            id, new FakeContainer(id, request.text("pod_sandbox_id"), request.message("config")));
        response.set("container_id", id);
      }
      case "StartContainer" -> {
        take(START);
        container(request).start();
      }
      case "StopContainer" ->
          take(
              container(request).stop(Duration.ofSeconds(Long.parseLong(request.text("timeout")))));
      case "RemoveContainer" -> containers.remove(request.text("container_id"));
      case "ContainerStatus" -> {
        CriMessage status = response.message("status");
        container(request).status(status);
        response.set("status", status);
      }
      case "ListContainers" -> listContainers(request.message("filter"), response);
      case "ExecSync" -> response.set("exit_code", container(request).exec(request.list("cmd")));
      case "ListImages" ->
          images.forEach(name -> response.add("images", image -> describe(name, image)));
      case "ImageStatus" -> {
        String name = request.text("image.image");
        if (images.contains(name)) {
          response.set("image", describe(name, response.message("image")));
        }
      }
      case "PullImage" -> response.set("image_ref", pull(request.text("image.image")));
      case "ImageFsInfo" ->
          response.add(
              "image_filesystems",
              usage ->
                  usage
                      .set("timestamp", nanos(Instant.now()))
                      .set("fs_id.mountpoint", "/var/lib/kubelet")
                      .set("used_bytes.value", IMAGE_BYTES)
                      .set("inodes_used.value", 1L));
      case "UpdateRuntimeConfig",
          "ReopenContainerLog",
          "ListContainerStats",
          "ListPodSandboxStats" -> {}
      default -> throw Status.UNIMPLEMENTED.withDescription(method).asRuntimeException();
    }
  }

  static long nanos(Instant time) {
    return ChronoUnit.NANOS.between(Instant.EPOCH, time);
  }

  private static void status(CriMessage response) {
    CriMessage status = response.message("status");
    List.of("RuntimeReady", "NetworkReady")
        .forEach(
            type ->
                status.add(
                    "conditions", condition -> condition.set("type", type).set("status", true)));
    response.set("status", status).set("features.supplemental_groups_policy", true);
    List.of("", "runc")
        .forEach(
            name ->
                response.add(
                    "runtime_handlers",
                    handler ->
                        handler
                            .set("name", name)
                            .set("features.recursive_read_only_mounts", true)
                            .set("features.user_namespaces", true)));
  }

  private String runSandbox(CriMessage config) {
    take(RUN_SANDBOX);
    String id = newId();
    boolean hostNetwork =
        config.text("linux.security_context.namespace_options.network").equals("NODE");
    sandboxes.put(
        id,
        new Sandbox(
            id,
            config,
            Instant.now(),
            hostNetwork ? "" : "10.244.1." + serial.incrementAndGet(),
            true));
    return id;
  }

  private void stopSandbox(String id) {
    Sandbox sandbox = sandboxes.get(id);
    if (sandbox != null && sandbox.ready()) {
      take(STOP_SANDBOX);
      sandboxes.replace(
          id, new Sandbox(id, sandbox.config(), sandbox.created(), sandbox.ip(), false));
    }
  }

  private void listContainers(CriMessage filter, CriMessage response) {
    String sandbox = filter.text("pod_sandbox_id");
    containers.values().stream()
        .filter(
            container ->
                (sandbox.isEmpty() || sandbox.equals(container.sandbox))
                    && selects(filter, container.id, container.state(), container.config))
        .forEach(
            container ->
                response.add(
                    "containers",
                    item -> container.describe(item).set("pod_sandbox_id", container.sandbox)));
  }

  private String pull(String name) {
    take(name.contains("missing") ? Duration.ZERO : PULL);
    if (name.contains("missing")) {
      throw Status.NOT_FOUND
          .withDescription("image \"" + name + "\" not found")
          .asRuntimeException();
    }
    images.add(name);
    return digest(name);
  }

  @CanIgnoreReturnValue
  private static CriMessage describe(String name, CriMessage image) {
    return image
        .set("id", digest(name))
        .set("repo_tags", name)
        .set("repo_digests", digest(name))
        .set("size", IMAGE_BYTES);
  }

  private static boolean selects(CriMessage filter, String id, String state, CriMessage config) {
    return (filter.text("id").isEmpty() || filter.text("id").equals(id))
        && (!filter.has("state") || filter.text("state.state").equals(state))
        && config.map("labels").entrySet().containsAll(filter.map("label_selector").entrySet());
  }

  private FakeContainer container(CriMessage request) {
    return find(containers, request.text("container_id"));
  }

  private static <T> T find(Map<String, T> all, String id) {
    T found = all.get(id);
    if (found == null) {
      throw Status.NOT_FOUND.withDescription(id + " not found").asRuntimeException();
    }
    return found;
  }

  private String newId() {
    return sha256("id " + serial.incrementAndGet());
  }

  private static String digest(String image) {
    return image.replaceFirst(":[^:/]*$", "") + "@sha256:" + sha256(image);
  }

  private static String sha256(String text) {
    return Hashing.sha256().hashString(text, UTF_8).toString();
  }

  private static void take(Duration time) {
    Uninterruptibles.sleepUninterruptibly(time);
  }
}
