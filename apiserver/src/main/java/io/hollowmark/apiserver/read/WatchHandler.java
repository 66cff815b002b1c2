package io.hollowmark.apiserver.read;

import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Opens watches, and sends what they have gathered once in each turn of the loop: a burst of writes
 * costs a watcher one packet.
 */
public final class WatchHandler {
  private static final long DEFAULT_SECONDS = 1800;
  private static final long LONGEST_SECONDS = Duration.ofDays(365).toSeconds();
  private final WatchCaches caches;
  private final Loop loop;
  private List<Runnable> flushes = new ArrayList<>();

  public WatchHandler(WatchCaches caches, Loop loop) {
    this.caches = caches;
    this.loop = loop;
  }

  /** Completes when the watch ends. */
  public Future<Void> open(Resource<?> resource, RequestInfo request, Reply reply) {
    long version = request.number("resourceVersion", 0);
    long seconds = request.number("timeoutSeconds", 0);
    boolean chosen = !request.param("sendInitialEvents").isEmpty();
    if (!request.param("resourceVersionMatch").equals(chosen ? "NotOlderThan" : "")) {
      throw GetHandler.badOption(
          "resourceVersionMatch",
          "on a watch it goes with sendInitialEvents, and must be NotOlderThan");
    }
    GetHandler.reached(version, caches);
    ResponseEncoder encoder = ResponseEncoder.of(resource, request, reply);
    WatchStream.Start start =
        chosen && request.flag("sendInitialEvents")
            ? WatchStream.Start.STATE_AND_BOOKMARK
            : !chosen && version == 0 ? WatchStream.Start.STATE : WatchStream.Start.CHANGES;
    WatchStream.Options options =
        new WatchStream.Options(
            GetHandler.selection(resource, request),
            encoder,
            request.flag("allowWatchBookmarks"),
            Duration.ofSeconds(
                seconds <= 0 ? DEFAULT_SECONDS : Math.min(seconds, LONGEST_SECONDS)));
    return new WatchStream(options, caches, reply, loop, this::flushSoon)
        .start(start, version == 0 ? caches.revision() : version);
  }

  private void flushSoon(Runnable flush) {
    if (flushes.isEmpty()) {
      loop.execute(
          () -> {
            List<Runnable> due = flushes;
            flushes = new ArrayList<>();
            due.forEach(Runnable::run);
          });
    }
    flushes.add(flush);
  }
}
