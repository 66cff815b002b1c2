package io.hollowmark.scenario.file;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One action, one wait, or an action and then a wait.
 *
 * @param named whether its author gave the name
 * @param location {@code FILE:LINE}
 */
public record Step(
    String name,
    boolean named,
    String location,
    @Nullable Action action,
    @Nullable WaitSpec waiting) {
  public Stream<Step> andNested() {
    return Stream.concat(
        Stream.of(this),
        action instanceof Action.Group group
            ? group.steps().stream().flatMap(Step::andNested)
            : Stream.empty());
  }
}
