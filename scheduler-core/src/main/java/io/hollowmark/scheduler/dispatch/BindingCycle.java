package io.hollowmark.scheduler.dispatch;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scheduler.plugin.Bind;
import io.hollowmark.scheduler.plugin.Permit;
import io.hollowmark.scheduler.plugin.PodView;
import io.hollowmark.scheduler.plugin.PreBind;
import io.hollowmark.scheduler.plugin.Reserve;
import io.hollowmark.scheduler.plugin.Verdict;
import io.hollowmark.scheduler.profile.EnabledPlugin;
import io.hollowmark.scheduler.profile.PluginFailure;
import io.hollowmark.scheduler.profile.Profile;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pod's way from its chosen node to its binding: reserve, permit, pre-bind and bind. Confined
 * to its loop.
 */
final class BindingCycle {
  private static final Logger LOG = LoggerFactory.getLogger(BindingCycle.class);
  private static final Duration MAX_PERMIT = Duration.ofMinutes(15);

  /** A plugin said no, which is not an error. */
  static final class Rejection extends RuntimeException {
    Rejection(String message) {
      super(message, null, false, false);
    }
  }

  private final Loop loop;
  private final Profile profile;
  private final PodView pod;
  private final String node;
  private final Promise<Void> permitted = Promise.promise();
  private boolean abandoned;

  BindingCycle(Loop loop, Profile profile, PodView pod, String node) {
    this.loop = loop;
    this.profile = profile;
    this.pod = pod;
    this.node = node;
  }

  /** Reserves at once, then waits for every permit. */
  Future<Void> permit() {
    Future.<Void>succeededFuture()
        .compose(
            start -> {
              profile
                  .reserve()
                  .forEach(
                      plugin ->
                          require(plugin, plugin.call(reserve -> reserve.reserve(pod, node))));
              return Future.all(profile.permit().stream().map(this::permitFrom).toList());
            })
        .onComplete(all -> permitted.tryComplete(), permitted::tryFail);
    return permitted.future();
  }

  Future<Void> bind() {
    Future<Void> prepared = Future.succeededFuture();
    for (EnabledPlugin<PreBind> plugin : profile.preBind()) {
      prepared =
          prepared.compose(
              previous -> onLoop(plugin, plugin.call(preBind -> preBind.preBind(pod, node))));
    }
    return prepared.compose(
        done ->
            abandoned
                ? Future.failedFuture(new Rejection("the pod no longer waits"))
                : offerToBinders());
  }

  /** Ends a wait for permits, and returns whether there was one. */
  @CanIgnoreReturnValue
  boolean refuse(String why) {
    return permitted.tryFail(new Rejection(why));
  }

  /** The pod is gone or bound: take no further step. */
  void abandon() {
    abandoned = true;
    if (!permitted.future().isComplete()) {
      refuse("the pod no longer waits");
    }
  }

  void unreserve() {
    for (EnabledPlugin<Reserve> plugin : Lists.reverse(profile.reserve())) {
      try {
        plugin.call(
            reserve -> {
              reserve.unreserve(pod, node);
              return true;
            });
      } catch (PluginFailure failure) {
        LOG.warn("cannot undo the reservation of {}: {}", pod, failure.getMessage());
      }
    }
  }

  private Future<Verdict> permitFrom(EnabledPlugin<Permit> plugin) {
    Future<Verdict> verdict = onLoop(plugin, plugin.call(permit -> permit.permit(pod, node)));
    Cancellable limit =
        loop.after(
            MAX_PERMIT,
            () -> {
              if (!verdict.isComplete()) {
                refuse(
                    "rejected due to timeout after waiting "
                        + GoDuration.format(MAX_PERMIT)
                        + " at plugin "
                        + plugin.name());
              }
            });
    permitted.future().onComplete(ended -> limit.cancel());
    return verdict.map(answer -> require(plugin, answer));
  }

  private Future<Void> offerToBinders() {
    for (EnabledPlugin<Bind> plugin : profile.bind()) {
      Optional<CompletionStage<Void>> binding = plugin.call(bind -> bind.bind(pod, node));
      if (binding.isPresent()) {
        return onLoop(plugin, binding.get());
      }
    }
    return Future.failedFuture(new IllegalStateException("no bind plugin took the pod"));
  }

  @CanIgnoreReturnValue
  private static Verdict require(EnabledPlugin<?> plugin, Verdict verdict) {
    if (!plugin.call(unused -> verdict).passed()) {
      throw new Rejection(
          "rejected by plugin " + plugin.name() + ": " + String.join(", ", verdict.reasons()));
    }
    return verdict;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The promise carries both outcomes.
  private <T> Future<T> onLoop(EnabledPlugin<?> plugin, CompletionStage<T> stage) {
    Promise<T> result = Promise.promise();
    stage.whenComplete(
        (value, failure) ->
            loop.execute(
                () ->
                    result.handle(
                        failure == null
                            ? Future.succeededFuture(value)
                            : Future.failedFuture(plugin.failure(failure)))));
    return result.future();
  }
}
