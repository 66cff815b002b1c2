package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.placement.VolumeMatching;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreBind;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Reserve;
import io.hollowmark.scheduler.plugin.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;

/**
 * Keeps a pod to the nodes that its volumes allow. For a claim that waits for its first consumer it
 * chooses a volume or asks for one, and holds the pod back until the claim is bound.
 */
final class VolumeBinding implements PreFilter, Filter, Reserve, PreBind {
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final String NOTHING_TO_BIND =
      "node(s) didn't find available persistent volumes to bind";

  private static final int UPSTREAM_TIMEOUT_SECONDS = 600;
  private static final String ELSEWHERE = "node(s) didn't match PersistentVolume's node affinity";

  private final Claims claims;
  private final ClusterHandle cluster;
  private final DelayedBindings delayed;
  private final Duration timeout;

  VolumeBinding(Value arguments, ClusterHandle cluster) {
    PluginArguments.allow(arguments, "VolumeBinding", "bindTimeoutSeconds", "shape");
    if (arguments.get("shape").present()) {
      throw arguments
          .get("shape")
          .error("shape is not supported, since storage capacity is not scored; remove it");
    }
    timeout =
        Duration.ofSeconds(
            PluginArguments.integer(
                arguments.get("bindTimeoutSeconds"),
                0,
                Integer.MAX_VALUE,
                UPSTREAM_TIMEOUT_SECONDS));
    this.cluster = cluster;
    claims = new Claims(cluster);
    delayed = new DelayedBindings(claims);
  }

  @Override
  public Verdict preFilter(PodView pod) {
    for (String name : Claims.namedBy(pod)) {
      Optional<String> problem =
          claims
              .get(pod, name)
              .map(claim -> problemWith(pod, claim))
              .orElseGet(() -> Optional.of(missing(pod, name)));
      if (problem.isPresent()) {
        return Verdict.unresolvable(problem.get());
      }
    }
    return Verdict.PASS;
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    List<PersistentVolume> bound = claims.volumesOf(pod);
    List<DelayedBindings.Options> open = delayed.optionsOf(pod);
    if (open.isEmpty()
        && (bound.isEmpty()
            || bound.stream().noneMatch(volume -> volume.getSpec().hasNodeAffinity()))) {
      return Optional.empty();
    }
    return Optional.of(
        node -> {
          List<String> reasons = new ArrayList<>(0);
          if (!bound.stream().allMatch(volume -> VolumeMatching.reaches(volume, node.node()))) {
            reasons.add(ELSEWHERE);
          }
          if (DelayedBindings.on(node.node(), open).isEmpty()) {
            reasons.add(NOTHING_TO_BIND);
          }
          return reasons.isEmpty() ? Verdict.PASS : new Verdict(Verdict.Code.UNRESOLVABLE, reasons);
        });
  }

  @Override
  public Verdict reserve(PodView pod, String node) {
    List<DelayedBindings.Options> open = delayed.optionsOf(pod);
    if (open.isEmpty()) {
      return Verdict.PASS;
    }
    Optional<List<DelayedBindings.Binding>> bindings =
        node(node).flatMap(chosen -> DelayedBindings.on(chosen, open));
    bindings.ifPresent(chosen -> delayed.assume(pod, node, chosen));
    return bindings.isPresent() ? Verdict.PASS : Verdict.unresolvable(NOTHING_TO_BIND);
  }

  @Override
  public void unreserve(PodView pod, String node) {
    delayed.forget(pod);
  }

  @Override
  public CompletionStage<Void> preBind(PodView pod, String node) {
    CompletableFuture<Void> bound = new CompletableFuture<>();
    List<DelayedBindings.Binding> bindings = delayed.assumedFor(pod);
    if (bindings.isEmpty()) {
      bound.complete(null);
      return bound;
    }
    CompletionStage<Void> written = CompletableFuture.completedFuture(null);
    for (DelayedBindings.Binding binding : bindings) {
      written =
          written.thenCompose(
              earlier ->
                  binding.volume() == null
                      ? cluster.update(
                          Kinds.PERSISTENT_VOLUME_CLAIM,
                          ObjectMetas.edit(
                              binding.claim(),
                              metadata ->
                                  metadata.putAnnotations(VolumeMatching.SELECTED_NODE, node)))
                      : cluster.update(
                          Kinds.PERSISTENT_VOLUME,
                          VolumeMatching.reserve(binding.volume(), binding.claim())));
    }
    return written.thenCompose(
        all -> {
          Instant deadline = cluster.now().plus(timeout);
          cluster.after(POLL, () -> awaitBound(pod, node, bindings, deadline, bound));
          return bound;
        });
  }

  private void awaitBound(
      PodView pod,
      String node,
      List<DelayedBindings.Binding> bindings,
      Instant deadline,
      CompletableFuture<Void> bound) {
    Optional<String> problem =
        bindings.stream().flatMap(binding -> failureOf(pod, node, binding).stream()).findFirst();
    if (problem.isEmpty()
        && claims.of(pod).stream()
            .allMatch(claim -> VolumeMatching.bound(claim) && claims.volumeOf(claim).isPresent())) {
      delayed.forget(pod);
      bound.complete(null);
    } else if (problem.isEmpty() && cluster.now().isBefore(deadline)) {
      cluster.after(POLL, () -> awaitBound(pod, node, bindings, deadline, bound));
    } else {
      bound.completeExceptionally(
          new IllegalStateException(
              "binding volumes: " + problem.orElse("context deadline exceeded")));
    }
  }

  private Optional<String> failureOf(PodView pod, String node, DelayedBindings.Binding binding) {
    String name = binding.claim().getMetadata().getName();
    PersistentVolumeClaim claim = claims.get(pod, name).orElse(null);
    if (claim == null) {
      return Optional.of("failed to check binding: " + missing(pod, name));
    }
    // A provisioner that gives up takes the annotation away. An unchanged claim is one that the
    // informer still lags on.
    if (binding.volume() == null
        && !claim.equals(binding.claim())
        && !node.equals(
            claim.getMetadata().getAnnotationsOrDefault(VolumeMatching.SELECTED_NODE, ""))) {
      return Optional.of("provisioning failed for PVC \"" + name + "\"");
    }
    return claims
        .volumeOf(claim)
        .filter(
            volume -> node(node).filter(chosen -> VolumeMatching.reaches(volume, chosen)).isEmpty())
        .map(
            volume ->
                "pv \""
                    + volume.getMetadata().getName()
                    + "\" node affinity doesn't match node \""
                    + node
                    + "\": no matching NodeSelectorTerms");
  }

  private Optional<Node> node(String name) {
    return cluster.nodes().stream()
        .filter(node -> node.name().equals(name))
        .findFirst()
        .map(NodeView::node);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return Claims.helpedBy(change);
  }

  private Optional<String> problemWith(PodView pod, PersistentVolumeClaim claim) {
    String subject = "persistentvolumeclaim \"" + claim.getMetadata().getName() + "\"";
    String volume = "persistentvolume \"" + claim.getSpec().getVolumeName() + "\"";

    if (claim.getStatus().getPhase().equals("Lost")) {
      return Optional.of(subject + " bound to non-existent " + volume);
    }
    if (claim.getMetadata().hasDeletionTimestamp()) {
      return Optional.of(subject + " is being deleted");
    }
    if (ephemeral(pod, claim.getMetadata().getName())
        && ObjectMetas.controller(claim.getMetadata())
            .filter(owner -> owner.getUid().equals(pod.uid()))
            .isEmpty()) {
      return Optional.of(
          "PVC "
              + ObjectMetas.key(claim)
              + " was not created for pod "
              + pod.namespace()
              + "/"
              + pod.name()
              + " (pod is not owner)");
    }
    if (VolumeMatching.bound(claim)) {
      return claims.volumeOf(claim).isPresent()
          ? Optional.empty()
          : Optional.of(volume + " not found");
    }
    return claims.waitsForConsumer(claim)
        ? Optional.empty()
        : Optional.of("pod has unbound immediate PersistentVolumeClaims");
  }

  private static boolean ephemeral(PodView pod, String claim) {
    return pod.spec().getVolumesList().stream()
        .anyMatch(
            volume ->
                volume.getVolumeSource().hasEphemeral()
                    && claim.equals(pod.name() + "-" + volume.getName()));
  }

  private static String missing(PodView pod, String claim) {
    return ephemeral(pod, claim)
        ? "waiting for ephemeral volume controller to create the persistentvolumeclaim \""
            + claim
            + "\""
        : "persistentvolumeclaim \"" + claim + "\" not found";
  }
}
