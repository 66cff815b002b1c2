package io.hollowmark.proxy;

import static java.util.Objects.requireNonNull;

import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.client.ApiException;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Loop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * Takes each request through identity, route and faults to its backend, and counts it. Confined to
 * the proxy's loop.
 */
final class ProxyHandler implements RequestHandler {
  private final Loop loop;
  private final CallerAuthenticator callers;
  private final Map<String, BackendServer> backends;
  private final List<Route> routes;
  private final TrafficMetrics traffic;
  private final RandomGenerator random;
  private final Map<Relay, Watch> watches = new LinkedHashMap<>();
  private volatile List<Fault> faults = List.of();

  private record Watch(RequestAttributes attributes, Cancellable cut) {}

  ProxyHandler(
      Loop loop,
      CallerAuthenticator callers,
      Map<String, BackendServer> backends,
      List<Route> routes,
      TrafficMetrics traffic,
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
      CallerAuthenticator.Caller caller = callers.of(request);
      RequestAttributes attributes = RequestAttributes.of(caller.user(), RequestInfo.of(request));
      Relay relay = new Relay(request, attributes, response);
      if (attributes.needsBody()) {
        relay
            .body()
            .map(body -> attributes.withBody(body, request.header("content-type")))
            .onComplete(named -> route(request, relay, caller, named, arrived), relay::refuse);
      } else {
        route(request, relay, caller, attributes, arrived);
      }
      return relay;
    } catch (RuntimeException refused) {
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
          return timed(
              relay, watch.attributes(), InjectedFault.draw(faults, watch.attributes(), random));
        });
  }

  private void route(
      Request request,
      Relay relay,
      CallerAuthenticator.Caller caller,
      RequestAttributes attributes,
      long arrived) {
    BackendServer backend =
        routes.stream()
            .filter(route -> route.match().matches(attributes))
            .findFirst()
            .map(route -> backends.get(route.to()))
            .orElse(null);
    relay
        .ended()
        .onComplete(
            ended ->
                traffic.add(
                    new TrafficMetrics.Labels(
                        backend == null ? "" : backend.name(),
                        caller.kind(),
                        attributes.verb(),
                        attributes.path(),
                        relay.code()),
                    loop.nanos() - arrived,
                    relay.requestBytes(),
                    relay.responseBytes()));
    if (backend == null) {
      relay.refuse(noRoute(attributes, request.path()));
      return;
    }
    InjectedFault injected = InjectedFault.draw(faults, attributes, random);
    Runnable deliver =
        () -> {
          if (injected.status() != 0) {
            relay.refuse(injected.refusal());
            return;
          }
          if (attributes.watches()) {
            watches.put(relay, timed(relay, attributes, injected));
            relay.ended().onComplete(ended -> requireNonNull(watches.remove(relay)).cut().cancel());
          }
          relay.forward(backend, caller);
        };
    if (injected.delay().isZero()) {
      deliver.run();
    } else {
      Cancellable held = loop.after(injected.delay(), deliver);
      relay.ended().onComplete(ended -> held.cancel());
    }
  }

  private Watch timed(Relay relay, RequestAttributes attributes, InjectedFault injected) {
    return new Watch(
        attributes,
        injected.cutAfter() == null
            ? Cancellable.NOTHING
            : loop.after(injected.cutAfter(), relay::cut));
  }

  /** Not 404, from which a controller would conclude that its object is gone. */
  private static ApiException noRoute(RequestAttributes attributes, String path) {
    return new ApiException(
        502,
        "NoRoute",
        "no route of the proxy takes "
            + attributes.verb()
            + " "
            + (attributes.resource().isEmpty() ? path : attributes.path())
            + (attributes.namespace().isEmpty()
                ? ""
                : " in the namespace " + attributes.namespace())
            + " by the user "
            + attributes.user());
  }
}
