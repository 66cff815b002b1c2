package io.hollowmark.proxy;

import static java.util.Objects.requireNonNull;

import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.Cancellable;
import io.hollowmark.runtime.Loop;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * Takes each request through identity, route and faults to its backend, and counts it. Confined to
 * the proxy's loop.
 */
final class Dispatcher implements RequestHandler {
  private final Loop loop;
  private final Callers callers;
  private final Map<String, Backend> backends;
  private final List<Route> routes;
  private final Traffic traffic;
  private final RandomGenerator random;
  private final Map<Relay, Watch> watches = new LinkedHashMap<>();
  private volatile List<Fault> faults = List.of();

  private record Watch(Asked asked, Cancellable cut) {}

  Dispatcher(
      Loop loop,
      Callers callers,
      Map<String, Backend> backends,
      List<Route> routes,
      Traffic traffic,
      long seed) {
    this.loop = loop;
    this.callers = callers;
    this.backends = backends;
    this.routes = routes;
    this.traffic = traffic;
    random = RandomStreams.of(seed, "faults");
  }

  @Override
  public Exchange handle(Request request, ResponseWriter response) {
    long arrived = loop.nanos();
    try {
      Callers.Known caller = callers.of(request);
      Asked asked = Asked.of(caller.user(), RequestInfo.of(request));
      Relay relay = new Relay(request, asked, response);
      if (asked.needsBody()) {
        relay
            .body()
            .map(body -> asked.withBody(body, request.header("content-type")))
            .onComplete(named -> route(request, relay, caller, named, arrived), relay::refuse);
      } else {
        route(request, relay, caller, asked, arrived);
      }
      return relay;
    } catch (ApiException | BadInput refused) {
      new Reply(request, response).failure(refused);
      return Exchange.DONE;
    }
  }

  /**
   * Any thread may call it. Watches that are open already are cut, or spared, as if they began now.
   */
  void setFaults(List<Fault> others) {
    faults = others;
    loop.execute(this::retimeWatches);
  }

  private void retimeWatches() {
    watches.replaceAll(
        (relay, watch) -> {
          watch.cut().cancel();
          return timed(relay, watch.asked(), Harm.draw(faults, watch.asked(), random));
        });
  }

  private void route(
      Request request, Relay relay, Callers.Known caller, Asked asked, long arrived) {
    Backend backend =
        routes.stream()
            .filter(route -> route.match().takes(asked))
            .findFirst()
            .map(route -> backends.get(route.to()))
            .orElse(null);
    relay
        .ended()
        .onComplete(
            ended ->
                traffic.add(
                    new Traffic.Sort(
                        backend == null ? "" : backend.name(),
                        caller.kind(),
                        asked.verb(),
                        asked.path(),
                        relay.code()),
                    loop.nanos() - arrived,
                    relay.requestBytes(),
                    relay.responseBytes()));
    if (backend == null) {
      relay.refuse(noRoute(asked, request.path()));
      return;
    }
    Harm harm = Harm.draw(faults, asked, random);
    Runnable deliver =
        () -> {
          if (harm.status() != 0) {
            relay.refuse(harm.refusal());
            return;
          }
          if (asked.watches()) {
            watches.put(relay, timed(relay, asked, harm));
            relay.ended().onComplete(ended -> requireNonNull(watches.remove(relay)).cut().cancel());
          }
          relay.forward(backend, caller);
        };
    if (harm.delay().isZero()) {
      deliver.run();
    } else {
      Cancellable held = loop.after(harm.delay(), deliver);
      relay.ended().onComplete(ended -> held.cancel());
    }
  }

  private Watch timed(Relay relay, Asked asked, Harm harm) {
    return new Watch(
        asked,
        harm.cutAfter() == null ? Cancellable.NOTHING : loop.after(harm.cutAfter(), relay::cut));
  }

  /** Not 404, from which a controller would conclude that its object is gone. */
  private static ApiException noRoute(Asked asked, String path) {
    return new ApiException(
        502,
        "NoRoute",
        "no route of the proxy takes "
            + asked.verb()
            + " "
            + (asked.resource().isEmpty() ? path : asked.path())
            + (asked.namespace().isEmpty() ? "" : " in the namespace " + asked.namespace())
            + " by the user "
            + asked.user());
  }
}
