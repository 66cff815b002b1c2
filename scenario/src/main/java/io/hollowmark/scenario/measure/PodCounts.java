package io.hollowmark.scenario.measure;

import org.jspecify.annotations.Nullable;

/** Counts a group of pods by state. Confined to the tracker's loop. */
@SuppressWarnings("EnumOrdinal") // There is one for every pod, so it is a bare array.
public final class PodCounts {
  /**
   * Where a pod is in its life. A pod that is being deleted is {@code TERMINATING}, whatever else
   * it is.
   */
  public enum Stage {
    PENDING,
    UNSCHEDULABLE,
    BOUND,
    RUNNING,
    READY,
    SUCCEEDED,
    FAILED,
    TERMINATING;

    /** Whether a pod at this stage holds room on a node, and is meant to stay. */
    boolean placed() {
      return this == BOUND || this == RUNNING || this == READY;
    }
  }

  private final int[] counts = new int[Stage.values().length];
  private int total;
  private int peakTotal;
  private int peakPlaced;
  private long milestones;
  private long createdOrDeleted;
  private String refusal = "";

  public int total() {
    return total;
  }

  public int in(Stage stage) {
    return counts[stage.ordinal()];
  }

  /** Those that a scheduler has placed, and that have not ended. */
  public int placed() {
    return in(Stage.BOUND) + in(Stage.RUNNING) + in(Stage.READY);
  }

  /**
   * Grows with real progress only. A pod that is made, bound and rejected over and over moves it
   * once.
   */
  public long progress() {
    return milestones + peakTotal + peakPlaced;
  }

  /** How many have been created, and how many have begun to be deleted, in sum. */
  public long createdOrDeleted() {
    return createdOrDeleted;
  }

  /** The scheduler's last reason for refusing one of them. */
  public String refusal() {
    return refusal;
  }

  void move(@Nullable Stage from, @Nullable Stage to) {
    if (from == null || (from != Stage.TERMINATING && (to == null || to == Stage.TERMINATING))) {
      createdOrDeleted++;
    }
    if (from != null) {
      counts[from.ordinal()]--;
      total--;
    }
    if (to != null) {
      counts[to.ordinal()]++;
      total++;
    }
    peakTotal = Math.max(peakTotal, total);
    peakPlaced = Math.max(peakPlaced, placed());
  }

  void milestone() {
    milestones++;
  }

  void refused(String message) {
    refusal = message;
  }
}
