package io.hollowmark.apiserver.table;

import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.PodTemplateSpec;
import io.hollowmark.k8s.meta.v1.Time;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The columns of one kind's Table. */
final class Columns<T extends Message> {
  static final String NONE = "<none>";

  /**
   * @param priority 0 if it is always shown, more if only by {@code -o wide}
   */
  record Column(
      String name,
      String type,
      int priority,
      BiFunction<Message, Instant, @Nullable Object> cell) {}

  private final Kind<T> kind;
  private final List<Column> list = new ArrayList<>();
  private int priority;

  Columns(Kind<T> kind) {
    this.kind = kind;
  }

  Kind<T> kind() {
    return kind;
  }

  List<Column> list() {
    return list;
  }

  @CanIgnoreReturnValue
  Columns<T> name() {
    return text("Name", object -> ObjectMetas.of(object).getName());
  }

  @CanIgnoreReturnValue
  Columns<T> age() {
    return timed("Age", (object, now) -> since(ObjectMetas.of(object).getCreationTimestamp(), now));
  }

  @CanIgnoreReturnValue
  Columns<T> text(String name, Function<T, String> cell) {
    return add(name, "string", (object, now) -> cell.apply(object));
  }

  @CanIgnoreReturnValue
  Columns<T> number(String name, ToLongFunction<T> cell) {
    return add(name, "integer", (object, now) -> cell.applyAsLong(object));
  }

  @CanIgnoreReturnValue
  Columns<T> flag(String name, Predicate<T> cell) {
    return add(name, "boolean", (object, now) -> cell.test(object));
  }

  @CanIgnoreReturnValue
  Columns<T> timed(String name, BiFunction<T, Instant, String> cell) {
    return add(name, "string", cell::apply);
  }

  /** Sets the priority of the columns that follow. */
  @CanIgnoreReturnValue
  Columns<T> priority(int next) {
    priority = next;
    return this;
  }

  @CanIgnoreReturnValue
  Columns<T> wide() {
    return priority(1);
  }

  /** The wide columns of a workload. */
  @CanIgnoreReturnValue
  Columns<T> pods(Function<T, PodTemplateSpec> template) {
    return wide()
        .text(
            "Containers",
            object ->
                join(template.apply(object).getSpec().getContainersList(), Container::getName))
        .text(
            "Images",
            object ->
                join(template.apply(object).getSpec().getContainersList(), Container::getImage));
  }

  @CanIgnoreReturnValue
  Columns<T> add(String name, String type, BiFunction<T, Instant, @Nullable Object> cell) {
    list.add(new Column(name, type, priority, (object, now) -> cell.apply(kind.cast(object), now)));
    return this;
  }

  static <E> String join(List<E> elements, Function<E, String> text) {
    return elements.stream().map(text).collect(joining(","));
  }

  static String or(String text, String otherwise) {
    return text.isEmpty() ? otherwise : text;
  }

  static String since(Time time, Instant now) {
    return time.getSerializedSize() == 0
        ? "<unknown>"
        : rounded(Duration.between(Times.instant(time), now));
  }

  /** Two or three digits, as kubectl shows an age. */
  static String rounded(Duration age) {
    long seconds = age.toSeconds();
    if (seconds < 120) {
      return seconds < -1 ? "<invalid>" : Math.max(0, seconds) + "s";
    }
    if (age.toHours() < 3) {
      return age.toMinutes() + "m" + rest(age.toMinutes() < 10, age.toSecondsPart(), "s");
    }
    if (age.toDays() < 2) {
      return age.toHours() + "h" + rest(age.toHours() < 8, age.toMinutesPart(), "m");
    }
    long years = age.toDays() / 365;
    return years < 2
        ? age.toDays() + "d" + rest(age.toDays() < 8, age.toHoursPart(), "h")
        : years + "y" + rest(years < 8, age.toDays() % 365, "d");
  }

  private static String rest(boolean shown, long amount, String unit) {
    return shown && amount > 0 ? amount + unit : "";
  }
}
