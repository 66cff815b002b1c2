package io.hollowmark.runtime;

import io.hollowmark.runtime.loop.CannotRun;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Chooses loopback ports for programs that must be told one. They lie below those that the system
 * hands out, which any connection could take before the program listens.
 */
public final class FreePorts {
  private static final int FIRST = 20_000;
  private static final int COUNT = 10_000;

  /** Each process begins somewhere else. */
  private static final AtomicInteger NEXT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(COUNT));

  private FreePorts() {}

  /** One that was free a moment ago, and that none of the last calls gave. */
  public static int next() {
    for (int tried = 0; tried < COUNT; tried++) {
      int port = FIRST + NEXT.getAndIncrement() % COUNT;
      try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return free.getLocalPort();
      } catch (BindException taken) {
        // The next one may be free.
      } catch (IOException e) {
        throw new CannotRun("cannot find a free port: " + e.getMessage(), e);
      }
    }
    throw new CannotRun("no port from " + FIRST + " to " + (FIRST + COUNT - 1) + " is free");
  }
}
