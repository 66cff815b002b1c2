package io.hollowmark.scheduler;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.PacedPodWatch;
import io.hollowmark.client.leaderelection.LeaderElector;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.Telemetry;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scheduler.dispatch.SchedulingLoop;
import io.hollowmark.scheduler.server.SchedulerInformers;
import io.hollowmark.scheduler.server.ServerApiDispatcher;
import io.micrometer.core.instrument.Gauge;
import java.time.Duration;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * Watches pods and nodes, and binds each waiting pod to the best node that its profile's plugins
 * allow.
 */
public final class Scheduler implements AutoCloseable {
  private static final Duration MAX_DRAIN = Duration.ofSeconds(3);

  private final ApiClient client;
  private final Optional<LeaderElector> lease;
  private final ServerApiDispatcher apiDispatcher;
  private final SchedulingLoop schedulingLoop;
  private final SchedulerInformers informers;

  private Scheduler(
      ApiClient client, SchedulerConfig config, Telemetry telemetry, RandomGenerator identities) {
    this.client = client;
    lease = config.settings().lease().map(name -> new LeaderElector(client, name, identities));
    apiDispatcher =
        new ServerApiDispatcher(client.transport(), client.loop(), config.rate(), telemetry);
    SplittableRandom random = RandomStreams.of(config.seed());
    ApiClient reader =
        new ApiClient(
            PacedPodWatch.forRate(config.rate(), client.transport(), client.loop()), client.loop());
    informers = new SchedulerInformers(reader.limitedTo(config.rate()), random.split());
    schedulingLoop = config.settings().schedulingLoop(client.loop(), apiDispatcher, random);
    schedulingLoop
        .pending()
        .forEach(
            (queue, count) ->
                Gauge.builder("scheduler.pending.pods", count::getAsInt)
                    .tag("queue", queue)
                    .register(telemetry.meters()));
  }

  /** Blocks until it leads and has seen the cluster. */
  public static Scheduler start(Environment environment, SchedulerConfig config) {
    return start(
        environment, ApiClient.connect(environment, config.access(), "hollow-scheduler"), config);
  }

  /** The same on a given client, which closes with the scheduler. */
  public static Scheduler start(Environment environment, ApiClient client, SchedulerConfig config) {
    Scheduler scheduler =
        client
            .loop()
            .await(
                () ->
                    Future.succeededFuture(
                        new Scheduler(
                            client,
                            config,
                            environment.telemetry(),
                            environment.random("scheduler"))));
    try {
      client.loop().await(scheduler::lead);
    } catch (RuntimeException e) {
      scheduler.close();
      throw e;
    }
    return scheduler;
  }

  /** Fails when the scheduler can no longer work. */
  public Future<Void> failed() {
    return lease.map(LeaderElector::lost).orElseGet(() -> Promise.<Void>promise().future());
  }

  /**
   * Lets the bindings under way end first, since a successor that lists the pods before then would
   * not count them.
   */
  @Override
  public void close() {
    client
        .loop()
        .await(
            () ->
                Future.any(stop(), client.loop().sleep(MAX_DRAIN))
                    .compose(
                        drained ->
                            lease.map(LeaderElector::release).orElse(Future.succeededFuture())));
    client.loop().run(client.transport()::close);
  }

  private Future<Void> lead() {
    failed().onFailure(lost -> stop());
    return lease
        .map(LeaderElector::acquire)
        .orElse(Future.succeededFuture())
        .compose(leading -> informers.start(schedulingLoop))
        .onSuccess(seen -> schedulingLoop.start());
  }

  @CanIgnoreReturnValue
  private Future<Void> stop() {
    informers.stop();
    schedulingLoop.stop();
    return apiDispatcher.stop();
  }
}
