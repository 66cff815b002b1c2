package io.hollowmark.apiserver.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.storage.Entry;
import io.hollowmark.apiserver.storage.MemoryStore;
import io.hollowmark.apiserver.storage.SelectionPredicate;
import io.hollowmark.apiserver.storage.WatchCache;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventExpiryTest {
  private final SimulatedLoop loop = new SimulatedLoop();
  private final MemoryStore store = new MemoryStore();
  private final WatchCache events = store.caches().of(BuiltIn.EVENTS.storageName());
  private final EventExpiry expiry = new EventExpiry(store, loop);

  @Test
  void eventGoesAnHourAfterItsLastWrite() {
    write("once");
    write("again");
    loop.advance(Duration.ofMinutes(59));
    write("again");
    expiry.sweep();
    assertThat(events.size()).isEqualTo(2);

    loop.advance(Duration.ofMinutes(1));
    expiry.sweep();

    assertThat(events.select(SelectionPredicate.in("")))
        .extracting(Entry::name)
        .containsExactly("again");
  }

  @Test
  void oldestGoEarlyWhenThereAreTooMany() {
    IntStream.range(0, EventExpiry.MAX_WRITES + 2).forEach(i -> write("e" + i));

    expiry.sweep();

    assertThat(events.size()).isEqualTo(EventExpiry.MAX_WRITES);
    assertThat(events.get("ns/e1")).isNull();
    assertThat(events.get("ns/e2")).isNotNull();
  }

  private void write(String name) {
    store.write(
        BuiltIn.EVENTS.write(
            events.get("ns/" + name),
            Event.newBuilder().setMetadata(ObjectMetas.named("ns", name)).build(),
            false));
  }
}
