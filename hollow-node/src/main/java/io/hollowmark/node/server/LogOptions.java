package io.hollowmark.node.server;

import com.google.common.primitives.Longs;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.time.Times;
import io.hollowmark.runtime.http.Parameters;
import java.time.DateTimeException;
import java.time.Instant;

/**
 * The parameters of a request for a log.
 *
 * @param since lines before this are left out
 */
record LogOptions(
    boolean follow,
    boolean previous,
    boolean timestamps,
    Instant since,
    long tailLines,
    long limitBytes) {
  static LogOptions parse(Parameters query, Instant now) {
    if (query.has("sinceSeconds") && query.has("sinceTime")) {
      throw new BadInput("at most one of sinceTime or sinceSeconds may be specified");
    }
    long seconds = Math.min(number(query, "sinceSeconds", 1), now.getEpochSecond());
    String since = query.first("sinceTime");
    return new LogOptions(
        query.flag("follow"),
        query.flag("previous"),
        query.flag("timestamps"),
        since != null ? time(since) : now.minusSeconds(seconds),
        number(query, query.has("tail") ? "tail" : "tailLines", 0),
        number(query, "limitBytes", 1));
  }

  /** As large as can be if it is not given. */
  private static long number(Parameters query, String name, long least) {
    String text = query.first(name);
    if (text == null) {
      return Long.MAX_VALUE;
    }
    Long value = Longs.tryParse(text);
    if (value == null || value < least) {
      throw new BadInput(name + ": must be a whole number of " + least + " or more");
    }
    return value;
  }

  private static Instant time(String text) {
    try {
      return Times.parse(text);
    } catch (DateTimeException e) {
      throw new BadInput("sinceTime: must be a time such as 2025-01-31T12:00:00Z", e);
    }
  }
}
