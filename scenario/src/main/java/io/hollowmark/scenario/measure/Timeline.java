package io.hollowmark.scenario.measure;

import com.google.common.collect.Lists;
import io.hollowmark.scenario.measure.PodCounts.Stage;
import java.util.ArrayList;
import java.util.List;

/** The number of pods in each state over time. It halves its resolution as a run grows long. */
public final class Timeline {
  private static final int MOST_POINTS = 1000;

  /**
   * Each count takes in the next: a Ready pod is also bound, and a bound one exists. Pods that have
   * ended or are Terminating are in none of the three.
   */
  public record Point(
      double seconds,
      int existing,
      int bound,
      int ready,
      int terminating,
      int readyNodes,
      String limitedBy) {}

  private List<Point> points = new ArrayList<>();
  private long offered;
  private int stride = 1;
  private Limit limit = Limit.NONE;

  void limitedBy(Limit current) {
    limit = current;
  }

  void offer(double seconds, PodCounts pods, int readyNodes) {
    if (offered++ % stride == 0) {
      add(seconds, pods, readyNodes);
    }
    if (points.size() == MOST_POINTS) {
      points = new ArrayList<>(Lists.transform(Lists.partition(points, 2), pair -> pair.get(0)));
      stride *= 2;
    }
  }

  void add(double seconds, PodCounts pods, int readyNodes) {
    points.add(
        new Point(
            seconds,
            pods.placed() + pods.in(Stage.PENDING) + pods.in(Stage.UNSCHEDULABLE),
            pods.placed(),
            pods.in(Stage.READY),
            pods.in(Stage.TERMINATING),
            readyNodes,
            limit.name()));
  }

  List<Point> points() {
    return List.copyOf(points);
  }
}
