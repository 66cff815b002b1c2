package io.hollowmark.scheduler.builtin;

import io.hollowmark.k8s.core.v1.NodeSelector;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.core.v1.VolumeNodeAffinity;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.placement.NodeMatching;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.Filter;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreFilter;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.scheduler.plugin.Watched;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Makes a pod wait until its claims are bound, then keeps it to the nodes that their volumes allow.
 * It binds and provisions nothing.
 */
final class VolumeBinding implements PreFilter, Filter {
  private static final String BIND_COMPLETED = "pv.kubernetes.io/bind-completed";
  private static final int UPSTREAM_TIMEOUT_SECONDS = 600;
  private static final Verdict ELSEWHERE =
      Verdict.unresolvable("node(s) didn't match PersistentVolume's node affinity");

  private final Claims claims;
  private final Watched<Boolean> waitsForConsumer;

  VolumeBinding(Value arguments, ClusterHandle cluster) {
    PluginArguments.allow(arguments, "VolumeBinding", "bindTimeoutSeconds", "shape");
    if (arguments.get("shape").present()) {
      throw arguments
          .get("shape")
          .error("shape is not supported, since no volume is provisioned; remove it");
    }
    Value timeout = arguments.get("bindTimeoutSeconds");
    if (PluginArguments.integer(timeout, 0, Integer.MAX_VALUE, UPSTREAM_TIMEOUT_SECONDS)
        != UPSTREAM_TIMEOUT_SECONDS) {
      throw timeout.error(
          "bindTimeoutSeconds is not supported, since no volume is provisioned; remove it");
    }
    claims = new Claims(cluster);
    waitsForConsumer =
        cluster.watch(
            Kinds.STORAGE_CLASS,
            storageClass -> storageClass.getVolumeBindingMode().equals("WaitForFirstConsumer"));
  }

  @Override
  public Verdict preFilter(PodView pod) {
    for (String name : Claims.namedBy(pod)) {
      Optional<String> problem =
          claims
              .get(pod, name)
              .map(this::problemWith)
              .orElseGet(() -> Optional.of(missing(pod, name)));
      if (problem.isPresent()) {
        return Verdict.unresolvable(problem.get());
      }
    }
    return Verdict.PASS;
  }

  @Override
  public Optional<Check> checkFor(PodView pod) {
    List<NodeSelector> required =
        claims.volumesOf(pod).stream()
            .map(volume -> volume.getSpec().getNodeAffinity())
            .filter(VolumeNodeAffinity::hasRequired)
            .map(VolumeNodeAffinity::getRequired)
            .toList();
    return required.isEmpty()
        ? Optional.empty()
        : Optional.of(
            node ->
                required.stream().allMatch(selector -> NodeMatching.matches(selector, node.node()))
                    ? Verdict.PASS
                    : ELSEWHERE);
  }

  @Override
  public Optional<Predicate<PodView>> helpedBy(Change change) {
    return Claims.helpedBy(change);
  }

  private Optional<String> problemWith(PersistentVolumeClaim claim) {
    String subject = "persistentvolumeclaim \"" + claim.getMetadata().getName() + "\"";
    String volume = "persistentvolume \"" + claim.getSpec().getVolumeName() + "\"";
    boolean namesVolume = !claim.getSpec().getVolumeName().isEmpty();
    if (claim.getStatus().getPhase().equals("Lost")) {
      return Optional.of(subject + " bound to non-existent " + volume);
    }
    if (claim.getMetadata().hasDeletionTimestamp()) {
      return Optional.of(subject + " is being deleted");
    }
    if (namesVolume && claim.getMetadata().containsAnnotations(BIND_COMPLETED)) {
      return claims.volumeOf(claim).isPresent()
          ? Optional.empty()
          : Optional.of(volume + " not found");
    }
    return Optional.of(
        !namesVolume
                && waitsForConsumer.get("", claim.getSpec().getStorageClassName()).orElse(false)
            ? subject
                + " waits for its first consumer, and this scheduler does not bind or provision volumes"
            : "pod has unbound immediate PersistentVolumeClaims");
  }

  private static String missing(PodView pod, String claim) {
    boolean ephemeral =
        pod.spec().getVolumesList().stream()
            .anyMatch(
                volume ->
                    volume.getVolumeSource().hasEphemeral()
                        && claim.equals(pod.name() + "-" + volume.getName()));
    return ephemeral
        ? "waiting for ephemeral volume controller to create the persistentvolumeclaim \""
            + claim
            + "\""
        : "persistentvolumeclaim \"" + claim + "\" not found";
  }
}
