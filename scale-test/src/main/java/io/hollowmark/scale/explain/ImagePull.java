package io.hollowmark.scale.explain;

import io.hollowmark.k8s.core.v1.Pod;
import java.util.Optional;
import java.util.Set;

/** A container's image cannot be had. */
final class ImagePull implements PodRule {
  private static final Set<String> REASONS =
      Set.of(
          "ErrImagePull",
          "ImagePullBackOff",
          "InvalidImageName",
          "ErrImageNeverPull",
          "ImageInspectError",
          "RegistryUnavailable",
          "SignatureValidationFailed");

  @Override
  public Optional<Blame> blame(Pod pod) {
    return Containers.waitingFor(pod, REASONS)
        .map(
            status -> {
              String image = Containers.spec(pod, status).getImage();
              return new Blame(
                  "image-pull",
                  image,
                  "",
                  "cannot pull "
                      + image
                      + " for its container "
                      + status.getName()
                      + ". "
                      + status.getState().getWaiting().getReason()
                      + ": "
                      + status.getState().getWaiting().getMessage(),
                  "Check the image's name and tag, that the nodes can reach its registry, and imagePullSecrets.");
            });
  }
}
