package io.hollowmark.runtime;

import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.Trust;
import java.net.URI;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Where a component gets its loops, its unpredictable numbers and its connections. The real one has
 * threads, the machine's clock and sockets. The simulated one has a single queue of events. A
 * component does not know which it is in.
 *
 * <p>Any thread may call the real one.
 */
public interface Environment extends AutoCloseable {
  /** Returns a loop on the next thread in turn. */
  Loop newLoop();

  /**
   * Returns a loop on a thread that only servers use: one server works about as hard as all of its
   * clients together.
   */
  Loop newServerLoop();

  /** The loop that the caller runs on; null on any other thread. */
  @Nullable Loop currentLoop();

  /** How many loops run in parallel. More loops than this share threads. */
  int parallelism();

  /**
   * Returns a new stream of numbers for what must differ from process to process, such as UIDs. In
   * a simulation it follows from the seed and the name. What a seed decides on any clock comes from
   * {@link RandomStreams}.
   */
  RandomGenerator random(String name);

  /**
   * Returns a connection, which is confined to the loop. A server of this environment is called
   * directly. Any other is dialled at the first request.
   */
  Connection connect(Endpoint endpoint, Loop loop);

  /** Returns a new mark for things that outlast their process, such as Nodes. */
  HolderIdentity newHolder();

  /** Whether a connection to this server takes a socket. */
  boolean dials(URI server);

  /**
   * Offers a handler to this environment's own connections only.
   *
   * @param clients whose certificates name a request's peer
   */
  Server serve(RequestHandler handler, Loop loop, Trust clients);

  /** Offers a handler on a socket too. Call it on the loop. */
  Future<Server> listen(RequestHandler handler, Loop loop, ListenOptions options);

  Telemetry telemetry();

  @Override
  void close();
}
