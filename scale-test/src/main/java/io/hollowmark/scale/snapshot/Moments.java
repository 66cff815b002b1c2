package io.hollowmark.scale.snapshot;

import com.google.protobuf.Message;
import io.hollowmark.k8s.apps.v1.Deployment;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodCondition;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.stream.Stream;

/**
 * The timestamps in an object that lie in the past. {@code deletionTimestamp} is none: it is a
 * deadline.
 */
final class Moments {
  private Moments() {}

  static Stream<Instant> in(Message object) {
    return Stream.concat(
        Stream.of(Times.instant(Metas.of(object).getCreationTimestamp())), besideCreation(object));
  }

  private static Stream<Instant> besideCreation(Message object) {
    if (object instanceof Event event) {
      return Stream.of(
          Times.instant(event.getLastTimestamp()),
          Times.instant(event.getEventTime()),
          Times.instant(event.getSeries().getLastObservedTime()));
    }
    if (object instanceof Node node) {
      return node.getStatus().getConditionsList().stream()
          .flatMap(each -> Stream.of(each.getLastHeartbeatTime(), each.getLastTransitionTime()))
          .map(Times::instant);
    }
    if (object instanceof Pod pod) {
      return Stream.concat(
              pod.getStatus().getConditionsList().stream().map(PodCondition::getLastTransitionTime),
              pod.getStatus().getContainerStatusesList().stream()
                  .flatMap(
                      each ->
                          Stream.of(
                              each.getState().getRunning().getStartedAt(),
                              each.getState().getTerminated().getFinishedAt(),
                              each.getLastState().getTerminated().getFinishedAt())))
          .map(Times::instant);
    }
    return object instanceof Deployment deployment
        ? deployment.getStatus().getConditionsList().stream()
            .map(each -> Times.instant(each.getLastUpdateTime()))
        : Stream.empty();
  }
}
