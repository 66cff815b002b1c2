package io.hollowmark.scale.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Collections2;
import com.google.common.collect.Comparators;
import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.kube.event.EventRecorder;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Metas;
import io.hollowmark.scale.workload.Rollout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The objects that explanations reason from. A kind that was not read is absent, which differs from
 * having no objects.
 */
public final class Snapshot {
  /** Every kind that a snapshot can hold. */
  public static final List<Kind<?>> KINDS =
      Stream.concat(
              Stream.of(
                  Kinds.NODE,
                  Kinds.POD,
                  Kinds.EVENT,
                  Kinds.PRIORITY_CLASS,
                  Kinds.CONTROLLER_REVISION),
              Rollout.KINDS.stream())
          .toList();

  /** The command whose output holds them all. */
  public static final String KUBECTL =
      "kubectl get " + KINDS.stream().map(Kind::plural).collect(joining(",")) + " -A -o json";

  private final Map<Kind<?>, Map<String, Message>> objects = new HashMap<>();
  private final Slimming slimming = new Slimming();
  private final List<String> notes = new ArrayList<>();
  private Instant now = Instant.EPOCH;

  /** Says that this kind was read, even if it has no objects. */
  public void include(Kind<?> kind) {
    objects.computeIfAbsent(kind, unused -> new LinkedHashMap<>());
  }

  /** Keeps what matters of an object. One that comes twice is kept once. */
  public void add(Kind<?> kind, Message object) {
    include(kind);
    Moments.in(object).forEach(this::notBefore);
    if (!(object instanceof Event event) || event.getType().equals(EventRecorder.WARNING)) {
      requireNonNull(objects.get(kind)).put(Metas.key(object), slimming.of(object));
    }
  }

  void note(String text) {
    notes.add(text);
  }

  /** What was passed over in reading, though it seemed meant to be read. */
  public List<String> notes() {
    return List.copyOf(notes);
  }

  /** Moves the clock forward, never back. */
  public void notBefore(Instant moment) {
    now = Comparators.max(now, moment);
  }

  /** For a dump, which has no clock, its newest past timestamp: a lower bound. */
  public Instant now() {
    return now;
  }

  public boolean has(Kind<?> kind) {
    return objects.containsKey(kind);
  }

  public boolean isEmpty() {
    return objects.isEmpty();
  }

  /** Of Events, only the Warnings. */
  public <T extends Message> Collection<T> all(Kind<T> kind) {
    return Collections2.transform(objects.getOrDefault(kind, Map.of()).values(), kind::cast);
  }

  public <T extends Message> Optional<T> find(Kind<T> kind, String namespace, String name) {
    return Optional.ofNullable(objects.getOrDefault(kind, Map.of()).get(Metas.key(namespace, name)))
        .map(kind::cast);
  }

  /** When an Event last happened. */
  public static Instant timeOf(Event event) {
    return Moments.in(event).max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
  }
}
