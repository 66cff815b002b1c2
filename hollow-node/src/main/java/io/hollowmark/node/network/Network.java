package io.hollowmark.node.network;

import io.hollowmark.kube.client.Engine;
import io.hollowmark.kube.client.Transport;
import io.hollowmark.kube.config.ClusterAccess;
import io.hollowmark.kube.time.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.WorkerExecutor;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Where a fleet gets its loops and connections. A test gives it one manual loop and a scripted
 * server.
 */
public interface Network {
  /** At least one. */
  List<Loop> loops();

  Transport connect(ClusterAccess access, Loop loop, String userAgent);

  /** Does work that is too slow for a loop, and answers on that loop. */
  <T> Future<T> compute(Loop loop, Supplier<T> work);

  static Network of(Engine engine) {
    List<Loop> loops = Stream.generate(engine::newLoop).limit(engine.threads()).toList();
    WorkerExecutor workers =
        engine.vertx().createSharedWorkerExecutor("node-keys", engine.threads());
    return new Network() {
      @Override
      public List<Loop> loops() {
        return loops;
      }

      @Override
      public Transport connect(ClusterAccess access, Loop loop, String userAgent) {
        return engine.connect(access, loop, userAgent);
      }

      @Override
      public <T> Future<T> compute(Loop loop, Supplier<T> work) {
        return answeredOn(loop, workers.executeBlocking(work::get, false));
      }
    };
  }

  /** The same result, given on the loop. */
  static <T> Future<T> answeredOn(Executor loop, Future<T> result) {
    Promise<T> moved = Promise.promise();
    result.onComplete(outcome -> loop.execute(() -> moved.handle(outcome)));
    return moved.future();
  }
}
