package io.hollowmark.explain;

import com.google.common.collect.ImmutableSet;
import io.hollowmark.k8s.core.v1.Pod;
import java.util.Optional;
import java.util.Set;

/** A container's image cannot be had. */
record ImagePull(IndexedSnapshot cluster) implements PodRule {
  private static final Set<String> REASONS =
      ImmutableSet.of(
          "ErrImagePull",
          "ImagePullBackOff",
          "InvalidImageName",
          "ErrImageNeverPull",
          "ImageInspectError",
          "RegistryUnavailable",
          "SignatureValidationFailed");

  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when("InvalidImageName", "Correct the image's name.")
          .when(
              "ErrImageNeverPull",
              "Load the image onto the nodes, or change imagePullPolicy from Never.")
          .when("SignatureValidationFailed", "Use an image whose signature the nodes accept.")
          .when(
              "(?i)toomanyrequests|too many requests|rate limit",
              "The registry limits pulls: log in with imagePullSecrets, or use a mirror.")
          .when(
              "pull QPS exceeded",
              "The kubelet limits pulls and tries again by itself. Raise its registryPullQPS if this lasts.")
          .when(
              "no match for platform|no matching manifest",
              "Use an image that is built for the nodes' platform.")
          .when("no space left", "Free disk space on the nodes.")
          .when("x509:", "Make the nodes trust the registry's certificate.")
          .when(
              "no such host|i/o timeout|connection refused|network is unreachable|RegistryUnavailable",
              "Check the registry's name, and that the nodes can reach it.")
          .when(
              "(?i)unauthorized|denied|forbidden|authoriz|no basic auth",
              "Check imagePullSecrets, and that the repository exists.")
          .when(
              "(?i)not found|manifest unknown",
              "Correct the image's name or tag, or push the image.");

  @Override
  public Optional<PodProblem> check(Pod pod) {
    return Containers.waitingFor(pod, REASONS)
        .map(
            status -> {
              String image = Containers.spec(pod, status).getImage();
              String said =
                  status.getState().getWaiting().getReason()
                      + ": "
                      + status.getState().getWaiting().getMessage();
              // While the kubelet backs off, older ones keep the registry's answer only in an
              // Event.
              if (ADVICE.first(said.replace(image, "")).isEmpty()) {
                said +=
                    cluster
                        .warnings(pod, "Failed")
                        .filter(event -> event.getMessage().contains(image))
                        .findFirst()
                        .map(event -> "\n" + IndexedSnapshot.quote(event))
                        .orElse("");
              }
              return new PodProblem(
                  "image-pull",
                  image,
                  "",
                  "cannot pull " + image + " for its container " + status.getName() + ". " + said,
                  ADVICE.first(said.replace(image, "")));
            });
  }
}
