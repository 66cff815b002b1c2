package io.hollowmark.runtime.simulation;

import io.hollowmark.runtime.loop.Cancellable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Tasks by the time at which they are due, and then by their sequence number. */
final class EventQueue {
  /** A task in the queue. */
  final class Event implements Cancellable {
    final long due;
    final Runnable task;
    private final long sequence;
    private int place;

    private Event(long due, long sequence, Runnable task) {
      this.sequence = sequence;
      this.due = due;
      this.task = task;
    }

    @Override
    public void cancel() {
      if (place >= 0) {
        removeAt(place);
      }
    }

    boolean before(Event other) {
      return due < other.due || (due == other.due && sequence < other.sequence);
    }
  }

  /** A heap whose events know their place: nearly every request cancels its deadline. */
  private Event[] heap = new Event[16];

  private int size;

  Event add(long due, long sequence, Runnable task) {
    Event event = new Event(due, sequence, task);
    if (size == heap.length) {
      heap = Arrays.copyOf(heap, 2 * size);
    }
    siftUp(event, size++);
    return event;
  }

  @Nullable Event first() {
    return heap[0];
  }

  int size() {
    return size;
  }

  private void removeAt(int place) {
    heap[place].place = -1;
    Event last = heap[--size];
    heap[size] = null;
    if (place < size) {
      siftDown(last, place);
      siftUp(last, last.place);
    }
  }

  private void siftUp(Event event, int from) {
    int place = from;
    while (place > 0 && event.before(heap[(place - 1) / 2])) {
      set(place, heap[(place - 1) / 2]);
      place = (place - 1) / 2;
    }
    set(place, event);
  }

  private void siftDown(Event event, int from) {
    int place = from;
    for (int child = 2 * place + 1; child < size; child = 2 * place + 1) {
      if (child + 1 < size && heap[child + 1].before(heap[child])) {
        child++;
      }
      if (!heap[child].before(event)) {
        break;
      }
      set(place, heap[child]);
      place = child;
    }
    set(place, event);
  }

  private void set(int place, Event event) {
    heap[place] = event;
    event.place = place;
  }
}
