package io.hollowmark.controllers.volume;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Volume;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The pods that name each claim. A claim is given by its key, and need not exist. */
public final class ClaimUsers {
  private final Informer<Pod> pods;
  private final SetMultimap<String, String> podKeys = LinkedHashMultimap.create();
  private final List<Consumer<String>> listeners = new ArrayList<>();

  public ClaimUsers(InformerFactory informers) {
    pods = informers.of(Kinds.POD);
    pods.listen(
        (before, after) -> {
          List<String> former = before == null ? List.of() : claimsOf(before);
          List<String> current = after == null ? List.of() : claimsOf(after);
          if (!former.isEmpty() || !current.isEmpty()) {
            String pod = ObjectMetas.key(requireNonNull(after == null ? before : after));
            former.stream()
                .filter(claim -> !current.contains(claim))
                .forEach(claim -> podKeys.remove(claim, pod));
            current.forEach(claim -> podKeys.put(claim, pod));
            Stream.concat(former.stream(), current.stream())
                .distinct()
                .forEach(claim -> listeners.forEach(listener -> listener.accept(claim)));
          }
        });
  }

  List<Pod> of(String claim) {
    return podKeys.get(claim).stream().map(pod -> requireNonNull(pods.get(pod))).toList();
  }

  /** The listener hears a claim's key whenever one of its pods changes. */
  void onChange(Consumer<String> listener) {
    listeners.add(listener);
  }

  static String claimName(Pod pod, Volume volume) {
    return volume.getVolumeSource().hasEphemeral()
        ? pod.getMetadata().getName() + "-" + volume.getName()
        : volume.getVolumeSource().getPersistentVolumeClaim().getClaimName();
  }

  /** The informer keeps only the volumes that are claims. */
  private static List<String> claimsOf(Pod pod) {
    return pod.getSpec().getVolumesCount() == 0
        ? List.of()
        : pod.getSpec().getVolumesList().stream()
            .map(
                volume -> ObjectMetas.key(pod.getMetadata().getNamespace(), claimName(pod, volume)))
            .toList();
  }
}
