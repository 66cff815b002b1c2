package io.hollowmark.runtime.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FutureTest {
  private final Promise<String> one = Promise.promise();
  private final Promise<String> other = Promise.promise();
  private final RuntimeException failure = new RuntimeException("on purpose");

  @Test
  void listenersRunInTheOrderInWhichTheyWereAdded() {
    List<Integer> ran = new ArrayList<>();
    List.of(1, 2, 3).forEach(number -> one.future().onSuccess(done -> ran.add(number)));
    one.complete("");
    one.future().onSuccess(done -> ran.add(4));
    assertThat(ran).containsExactly(1, 2, 3, 4);
  }

  @Test
  void whatAFunctionThrowsArrivesUnwrappedAndSkipsTheStepsBetween() {
    Future<Throwable> caught =
        one.future()
            .<String>map(
                value -> {
                  throw failure;
                })
            .<Throwable>map(value -> new AssertionError("not skipped"))
            .otherwise(cause -> cause);
    one.complete("");
    assertThat(caught.result()).isSameAs(failure);
  }

  @Test
  void listenerThatThrowsCostsTheOthersNothing() {
    one.future()
        .onSuccess(
            done -> {
              throw failure;
            });
    Future<Integer> length = one.future().map(String::length);
    assertThatThrownBy(() -> one.complete("four")).isSameAs(failure);
    assertThat(length.result()).isEqualTo(4);
  }

  @Test
  void allFailsAtOnceButJoinWaitsForTheRest() {
    Future<Void> all = Future.all(one.future(), other.future());
    Future<Void> joined = Future.join(one.future(), other.future());
    other.fail(failure);
    assertThat(all.cause()).isSameAs(failure);
    assertThat(joined.isComplete()).isFalse();
    one.complete("");
    assertThat(joined.cause()).isSameAs(failure);
    assertThat(Future.all(List.of()).succeeded()).isTrue();
  }

  @Test
  void anyOutlastsAFailure() {
    Future<Void> any = Future.any(one.future(), other.future());
    one.fail(failure);
    assertThat(any.isComplete()).isFalse();
    other.complete("");
    assertThat(any.succeeded()).isTrue();
  }
}
