package io.hollowmark.proxy;

import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.Status;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What the matching faults do to one request. Delays add up, the first status wins and the soonest
 * cut.
 */
record InjectedFault(Duration delay, int status, @Nullable Duration cutAfter) {
  private static final InjectedFault NONE = new InjectedFault(Duration.ZERO, 0, null);

  static InjectedFault draw(
      List<Fault> faults, RequestAttributes attributes, RandomGenerator random) {
    InjectedFault injected = NONE;
    for (Fault fault : faults) {
      if (fault.match().matches(attributes) && random.nextDouble() < fault.share()) {
        injected = injected.and(fault);
      }
    }
    return injected;
  }

  /** The answer that stands in for the backend's. */
  ApiException refusal() {
    Status.Builder refusal =
        Status.newBuilder()
            .setStatus("Failure")
            .setCode(status)
            .setMessage("the proxy failed this request on purpose")
            .setReason(
                switch (status) {
                  case 400 -> "BadRequest";
                  case 401 -> "Unauthorized";
                  case 403 -> "Forbidden";
                  case 404 -> "NotFound";
                  case 409 -> "Conflict";
                  case 410 -> "Expired";
                  case 429 -> "TooManyRequests";
                  case 500 -> "InternalError";
                  case 503 -> "ServiceUnavailable";
                  case 504 -> "Timeout";
                  default -> "";
                });
    if (status == 429) {
      refusal.getDetailsBuilder().setRetryAfterSeconds(1);
    }
    return new ApiException(refusal.build());
  }

  private InjectedFault and(Fault fault) {
    Duration other = fault.cutAfter();
    return new InjectedFault(
        delay.plus(fault.delay()),
        status == 0 ? fault.status() : status,
        cutAfter == null || (other != null && other.compareTo(cutAfter) < 0) ? other : cutAfter);
  }
}
