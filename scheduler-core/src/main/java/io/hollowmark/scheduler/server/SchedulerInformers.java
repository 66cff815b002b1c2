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
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.scheduler.dispatch.SchedulingLoop;
import io.hollowmark.scheduler.state.AssignedPod;
import io.hollowmark.scheduler.state.CachedNode;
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

/** Lists and watches all that a schedulingLoop needs to hear of. Confined to its client's loop. */
public final class SchedulerInformers {
  private static final Logger LOG = LoggerFactory.getLogger(SchedulerInformers.class);
  private static final Query UNFINISHED =
      Query.ALL.withFields("status.phase!=Succeeded,status.phase!=Failed");
  private static final Duration ABSENT_KIND_PERIOD = Duration.ofSeconds(1);

  private final ApiClient client;
  private final RandomGenerator random;
  private final List<Reflector<?>> reflectors = new ArrayList<>();
  private boolean stopped;

  public SchedulerInformers(ApiClient client, RandomGenerator random) {
    this.client = client;
    this.random = random;
  }

  /**
   * Succeeds once each kind has been listed, or found not to be served. Fails if the server refuses
   * one.
   */
  public Future<Void> start(SchedulingLoop schedulingLoop) {
    List<KindInformer<?>> informers = new ArrayList<>();
    informers.add(
        new KindInformer<>(
            Kinds.NODE,
            Query.ALL,
            CachedNode::trim,
            schedulingLoop::replaceNodes,
            node -> schedulingLoop.cluster().putNode(CachedNode.trim(node)),
            node -> schedulingLoop.cluster().removeNode(node.getMetadata().getName())));
    informers.add(
        new KindInformer<>(
            Kinds.POD,
            UNFINISHED,
            AssignedPod::trim,
            schedulingLoop::replacePods,
            pod -> schedulingLoop.putPod(InformerFactory.withoutManagedFields(pod)),
            pod -> schedulingLoop.removePod(pod.getMetadata().getUid())));
    schedulingLoop.watched().forEach(watched -> informers.add(informerOf(watched)));
    informers.forEach(KindInformer::open);
    return Future.all(informers.stream().map(informer -> informer.answered.future()).toList())
        .mapEmpty();
  }

  public void stop() {
    stopped = true;
    reflectors.forEach(Reflector::stop);
  }

  private <T extends Message> KindInformer<T> informerOf(WatchedKind<T> watched) {
    return new KindInformer<>(
        watched.kind(),
        Query.ALL,
        InformerFactory::withoutManagedFields,
        watched::replace,
        object -> watched.put(InformerFactory.withoutManagedFields(object)),
        watched::remove);
  }

  private final class KindInformer<T extends Message> implements Reflector.Sink<T> {
    private final Kind<T> kind;
    private final Query query;
    private final UnaryOperator<T> trim;
    private final Consumer<List<T>> replace;
    private final Consumer<T> put;
    private final Consumer<T> remove;
    private final Promise<Void> answered = Promise.promise();
    private @Nullable Reflector<T> reflector;

    KindInformer(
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
        reflector = new Reflector<>(client, kind, query, this, random).listingCurrent();
        reflectors.add(reflector);
        reflector.start();
      }
    }

    @Override
    public T listed(T object) {
      return trim.apply(object);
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
