package io.hollowmark.scheduler.builtin;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.PersistentVolume;
import io.hollowmark.k8s.core.v1.PersistentVolumeClaim;
import io.hollowmark.k8s.storage.v1.StorageClass;
import io.hollowmark.kube.object.Quantities;
import io.hollowmark.kube.placement.VolumeMatching;
import io.hollowmark.scheduler.plugin.PodView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Chooses volumes for the claims that wait for their first consumer, and remembers choices that the
 * informers do not show yet.
 */
final class DelayedBindings {
  /**
   * @param volume null if one is to be provisioned
   */
  record Binding(PersistentVolumeClaim claim, @Nullable PersistentVolume volume) {}

  /**
   * @param volumes those that suit the claim, wherever they are, the best first
   * @param selectedNode empty unless provisioning has begun
   */
  record Options(
      PersistentVolumeClaim claim,
      StorageClass storageClass,
      List<PersistentVolume> volumes,
      String selectedNode) {}

  private record Assumed(String node, List<Binding> bindings) {}

  private final Claims claims;

  /** By the pod's uid. */
  private final Map<String, Assumed> assumed = new LinkedHashMap<>();

  /** The uid of the claim that each volume is promised to. */
  private final ListMultimap<String, String> promised =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();

  /** By the claim's uid. */
  private final ListMultimap<String, String> selected =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();

  DelayedBindings(Claims claims) {
    this.claims = claims;
  }

  /** For each of the pod's claims that waits for a consumer, the smallest first. */
  List<Options> optionsOf(PodView pod) {
    List<PersistentVolumeClaim> all = claims.of(pod);
    return all.isEmpty()
        ? List.of()
        : all.stream()
            .distinct()
            .filter(claims::waitsForConsumer)
            .sorted(Comparator.comparing(VolumeMatching::request, Quantities::compare))
            .map(this::optionsOf)
            .toList();
  }

  private Options optionsOf(PersistentVolumeClaim claim) {
    String uid = claim.getMetadata().getUid();
    List<PersistentVolume> suitable =
        claims.volumes().stream()
            .filter(
                volume ->
                    VolumeMatching.servesAsReserved(volume, claim)
                        || promised.containsEntry(volume.getMetadata().getName(), uid))
            .limit(1)
            .toList();
    if (suitable.isEmpty()) {
      suitable =
          claims.volumes().stream()
              .filter(
                  volume ->
                      !promised.containsKey(volume.getMetadata().getName())
                          && VolumeMatching.availableTo(volume, claim))
              .sorted(Comparator.comparing(VolumeMatching::size, Quantities::compare))
              .toList();
    }
    return new Options(
        claim,
        claims.classOf(claim).orElseThrow(),
        suitable,
        claim
            .getMetadata()
            .getAnnotationsOrDefault(
                VolumeMatching.SELECTED_NODE, selected.get(uid).stream().findFirst().orElse("")));
  }

  /** Empty if some claim can neither be bound nor provisioned there. */
  static Optional<List<Binding>> on(Node node, List<Options> all) {
    List<Binding> bindings = new ArrayList<>();
    for (Options options : all) {
      if (!options.selectedNode().isEmpty()
          && !options.selectedNode().equals(node.getMetadata().getName())) {
        return Optional.empty();
      }
      Optional<PersistentVolume> existing =
          options.volumes().stream()
              .filter(
                  volume ->
                      options.selectedNode().isEmpty()
                          && VolumeMatching.reaches(volume, node)
                          && bindings.stream().noneMatch(other -> volume.equals(other.volume())))
              .findFirst();
      if (existing.isEmpty()
          && (options.storageClass().getProvisioner().equals(VolumeMatching.NO_PROVISIONER)
              || !VolumeMatching.allows(
                  options.storageClass(), node.getMetadata().getLabelsMap()))) {
        return Optional.empty();
      }
      bindings.add(new Binding(options.claim(), existing.orElse(null)));
    }
    return Optional.of(bindings);
  }

  void assume(PodView pod, String node, List<Binding> bindings) {
    assumed.put(pod.uid(), new Assumed(node, bindings));
    for (Binding binding : bindings) {
      String claim = binding.claim().getMetadata().getUid();
      if (binding.volume() == null) {
        selected.put(claim, node);
      } else {
        promised.put(binding.volume().getMetadata().getName(), claim);
      }
    }
  }

  List<Binding> assumedFor(PodView pod) {
    Assumed choice = assumed.get(pod.uid());
    return choice == null ? List.of() : choice.bindings();
  }

  void forget(PodView pod) {
    Assumed choice = assumed.remove(pod.uid());
    if (choice == null) {
      return;
    }
    for (Binding binding : choice.bindings()) {
      String claim = binding.claim().getMetadata().getUid();
      if (binding.volume() == null) {
        selected.remove(claim, choice.node());
      } else {
        promised.remove(binding.volume().getMetadata().getName(), claim);
      }
    }
  }
}
