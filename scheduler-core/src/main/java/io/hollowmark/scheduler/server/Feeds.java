package io.hollowmark.scheduler.server;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Promise;
import io.hollowmark.scheduler.dispatch.Dispatcher;
import io.hollowmark.scheduler.state.NodeState;
import io.hollowmark.scheduler.state.PlacedPod;
import io.hollowmark.scheduler.state.WatchedKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists and watches all that a dispatcher needs to hear of. Confined to its client's loop. */
public final class Feeds {
  private static final Logger LOG = LoggerFactory.getLogger(Feeds.class);
  private static final Query UNFINISHED =
      Query.ALL.withFields("status.phase!=Succeeded,status.phase!=Failed");
  private static final Duration ABSENT_KIND_PERIOD = Duration.ofSeconds(1);

  private final ApiClient client;
  private final RandomGenerator random;
  private final List<Reflector<?>> reflectors = new ArrayList<>();
  private boolean stopped;

  public Feeds(ApiClient client, RandomGenerator random) {
    this.client = client;
    this.random = random;
  }

  /**
   * Succeeds once each kind has been listed, or found not to be served. Fails if the server refuses
   * one.
   */
  public Future<Void> start(Dispatcher dispatcher) {
    List<Feed<?>> feeds = new ArrayList<>();
    feeds.add(
        new Feed<>(
            Kinds.NODE,
            Query.ALL,
            NodeState::trim,
            dispatcher::replaceNodes,
            dispatcher.cluster()::putNode,
            node -> dispatcher.cluster().removeNode(node.getMetadata().getName())));
    feeds.add(
        new Feed<>(
            Kinds.POD,
            UNFINISHED,
            PlacedPod::trim,
            dispatcher::replacePods,
            dispatcher::putPod,
            pod -> dispatcher.removePod(pod.getMetadata().getUid())));
    dispatcher.watched().forEach(watched -> feeds.add(feedOf(watched)));
    feeds.forEach(Feed::open);
    return Future.all(feeds.stream().map(feed -> feed.answered.future()).toList()).mapEmpty();
  }

  public void stop() {
    stopped = true;
    reflectors.forEach(Reflector::stop);
  }

  private <T extends Message> Feed<T> feedOf(WatchedKind<T> watched) {
    return new Feed<>(
        watched.kind(),
        Query.ALL,
        InformerFactory::withoutManagedFields,
        watched::replace,
        watched::put,
        watched::remove);
  }

  private final class Feed<T extends Message> implements Reflector.Sink<T> {
    private final Kind<T> kind;
    private final Query query;
    private final UnaryOperator<T> trim;
    private final Consumer<List<T>> replace;
    private final Consumer<T> put;
    private final Consumer<T> remove;
    private final Promise<Void> answered = Promise.promise();
    private @Nullable Reflector<T> reflector;

    Feed(
        Kind<T> kind,
        Query query,
        UnaryOperator<T> trim,
        Consumer<List<T>> replace,
        Consumer<T> put,
        Consumer<T> remove) {
      this.kind = kind;
      this.query = query;
      this.trim = trim;
      this.replace = replace;
      this.put = put;
      this.remove = remove;
    }

    /** A cached list could lack the bindings that an earlier scheduler has just made. */
    void open() {
      if (!stopped) {
        reflector =
            new Reflector<>(client, kind, query, this, random).keeping(trim).listingCurrent();
        reflectors.add(reflector);
        reflector.start();
      }
    }

    @Override
    public void replace(List<T> objects) {
      replace.accept(objects);
      answered.tryComplete();
    }

    @Override
    public void put(T object) {
      put.accept(object);
    }

    @Override
    public void remove(T object) {
      remove.accept(object);
    }

    @Override
    public void listFailed(Throwable cause) {
      int code = ApiException.code(cause);
      if (code == 401 || code == 403) {
        answered.tryFail(cause);
      } else if (code == 404 && !kind.typed()) {
        // Its definition may be on its way, and should be noticed sooner than a back-off would.
        if (answered.tryComplete()) {
          LOG.warn(
              "the server does not serve {} yet; the profiles that need them wait",
              kind.resource());
        }
        requireNonNull(reflector).stop();
        reflectors.remove(reflector);
        client.loop().after(ABSENT_KIND_PERIOD, this::open);
      }
    }
  }
}
