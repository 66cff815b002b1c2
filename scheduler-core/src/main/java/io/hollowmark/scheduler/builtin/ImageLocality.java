package io.hollowmark.scheduler.builtin;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Longs;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.ContainerImage;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.scheduler.plugin.Change;
import io.hollowmark.scheduler.plugin.ClusterHandle;
import io.hollowmark.scheduler.plugin.NodeView;
import io.hollowmark.scheduler.plugin.Observer;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.Score;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Prefers nodes that already hold the pod's images. A rare image counts for less, or its pods would
 * all crowd onto a few nodes.
 */
final class ImageLocality implements Score, Observer {
  private static final long NEGLIGIBLE_BYTES = 23L << 20;
  private static final long AMPLE_BYTES_PER_CONTAINER = 1000L << 20;

  private record Image(long bytes, Set<String> nodes) {}

  private final ClusterHandle cluster;
  private final Map<String, Image> images = new LinkedHashMap<>();

  ImageLocality(ClusterHandle cluster) {
    this.cluster = cluster;
  }

  @Override
  public Optional<Scorer> preScore(PodView pod, List<NodeView> feasible) {
    List<Container> containers =
        ImmutableList.copyOf(
            Iterables.concat(pod.spec().getInitContainersList(), pod.spec().getContainersList()));
    Image[] held =
        containers.stream()
            .map(container -> images.get(tagged(container.getImage())))
            .filter(Objects::nonNull)
            .toArray(Image[]::new);
    if (held.length == 0) {
      return Optional.of(node -> 0);
    }
    double nodes = cluster.nodes().size();
    long ample = AMPLE_BYTES_PER_CONTAINER * containers.size();
    return Optional.of(
        node -> {
          long sum = 0;
          for (Image image : held) {
            sum +=
                image.nodes().contains(node.name())
                    ? (long) ((double) image.bytes() * (image.nodes().size() / nodes))
                    : 0;
          }
          return MAX
              * (Longs.constrainToRange(sum, NEGLIGIBLE_BYTES, ample) - NEGLIGIBLE_BYTES)
              / (ample - NEGLIGIBLE_BYTES);
        });
  }

  @Override
  public void observe(Change change) {
    if (change instanceof Change.NodeRemoved removed) {
      forget(removed.node());
    } else if (change instanceof Change.NodeChanged changed) {
      changed.before().ifPresent(this::forget);
      for (ContainerImage image : changed.node().node().getStatus().getImagesList()) {
        image
            .getNamesList()
            .forEach(
                name ->
                    images
                        .computeIfAbsent(
                            name, unused -> new Image(image.getSizeBytes(), new LinkedHashSet<>()))
                        .nodes()
                        .add(changed.node().name()));
      }
    }
  }

  private void forget(Node node) {
    node.getStatus().getImagesList().stream()
        .flatMap(image -> image.getNamesList().stream())
        .forEach(
            name ->
                images.computeIfPresent(
                    name,
                    (unused, image) -> {
                      image.nodes().remove(node.getMetadata().getName());
                      return image.nodes().isEmpty() ? null : image;
                    }));
  }

  private static String tagged(String image) {
    return image.lastIndexOf(':') > image.lastIndexOf('/') ? image : image + ":latest";
  }
}
