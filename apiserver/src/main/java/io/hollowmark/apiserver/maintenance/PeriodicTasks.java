package io.hollowmark.apiserver.maintenance;

import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats each task, with a pause between one round's end and the next. */
public final class PeriodicTasks {
  private static final Logger LOG = LoggerFactory.getLogger(PeriodicTasks.class);
  private final Loop loop;
  private boolean stopped;

  public PeriodicTasks(Loop loop) {
    this.loop = loop;
  }

  public void repeat(Duration pause, Supplier<Future<Void>> task) {
    loop.after(
        pause,
        () -> {
          if (!stopped) {
            Future.succeededFuture()
                .compose(start -> task.get())
                .onFailure(
                    cause -> LOG.debug("a periodic task failed, and will be tried again", cause))
                .onComplete(done -> repeat(pause, task));
          }
        });
  }

  public void stop() {
    stopped = true;
  }
}
