package io.hollowmark.proxy;

import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A delay, an error or a cut for a share of the requests that match.
 *
 * @param status answered in place of the backend; 0 for none
 * @param cutAfter how long a watch may last; null for as long as it likes
 */
public record Fault(
    Match match, double share, Duration delay, int status, @Nullable Duration cutAfter) {
  public static final MapSchema FORM =
      new MapSchema()
          .and(Match.FORM)
          .key("verbs", MapSchema.Type.TEXTS, String.join(", ", RequestAttributes.VERBS))
          .key(
              "share", MapSchema.Type.NUMBER, "Of the requests that match, from 0 to 1. Default: 1")
          .key("delay", MapSchema.Type.DURATION, "Hold the request back for this long")
          .key(
              "status",
              MapSchema.Type.INTEGER,
              "Answer with this error; 429 comes with Retry-After: 1")
          .key("cutAfter", MapSchema.Type.DURATION, "End a watch after this long");

  public static List<Fault> readAll(Value faults) {
    return faults.list().stream().map(keys -> read(FORM.check(keys))).toList();
  }

  private static Fault read(Value keys) {
    if (Stream.of("delay", "status", "cutAfter").noneMatch(key -> keys.get(key).present())) {
      throw keys.error("a fault needs a delay, a status or cutAfter");
    }
    double share = keys.get("share").optional().map(Value::number).orElse(1.0);
    if (share < 0 || share > 1) {
      throw keys.get("share").error("share: expected a number from 0 to 1, such as 0.05");
    }
    Match match = Match.read(keys);
    List<String> verbs = keys.get("verbs").texts();
    if (keys.get("cutAfter").present() && !verbs.isEmpty() && !verbs.contains("watch")) {
      throw keys.get("cutAfter").error("cutAfter ends watches, and \"verbs\" leaves them out");
    }
    return new Fault(
        match,
        share,
        keys.get("delay").optional().map(Value::duration).orElse(Duration.ZERO),
        keys.get("status").optional().map(status -> status.integer(400, 599)).orElse(0),
        keys.get("cutAfter").optional().map(Value::duration).orElse(null));
  }
}
