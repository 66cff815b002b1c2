package io.hollowmark.runtime.direct;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The calls that are under way at one end, oldest first. Each call keeps its own place, since a
 * hash set would cost a request more than the rest of its way.
 */
final class OpenCalls<T> {
  /** One call's place. */
  static final class Place<T> {
    private final @Nullable T call;
    private Place<T> previous = this;
    private Place<T> next = this;

    Place(@Nullable T call) {
      this.call = call;
    }

    /** Does nothing to one that is in no list. */
    void remove() {
      previous.next = next;
      next.previous = previous;
      previous = this;
      next = this;
    }
  }

  private final Place<T> ends = new Place<>(null);

  void add(Place<T> place) {
    place.previous = ends.previous;
    place.next = ends;
    ends.previous.next = place;
    ends.previous = place;
  }

  List<T> copy() {
    List<T> calls = new ArrayList<>();
    for (Place<T> place = ends.next; place.call != null; place = place.next) {
      calls.add(place.call);
    }
    return calls;
  }
}
