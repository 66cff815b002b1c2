package io.hollowmark.apiserver.admission.podsecurity;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A level of the Pod Security Standards, as one release defined it.
 *
 * @param minor the x of v1.x
 */
record Standard(Level level, int minor) {
  static final String LABEL_PREFIX = "pod-security.kubernetes.io/";
  private static final int LATEST = Integer.MAX_VALUE;
  private static final Pattern VERSION = Pattern.compile("latest|v1\\.(0|[1-9]\\d{0,8})");

  /** From the most lenient to the strictest. */
  enum Level {
    PRIVILEGED,
    BASELINE,
    RESTRICTED;

    static Optional<Level> parse(String text) {
      return Stream.of(values()).filter(level -> level.label().equals(text)).findFirst();
    }

    String label() {
      return Ascii.toLowerCase(name());
    }
  }

  /** A level that cannot be read enforces the strictest. */
  static Standard enforced(Map<String, String> labels) {
    return new Standard(
        Level.parse(labels.getOrDefault(LABEL_PREFIX + "enforce", "privileged"))
            .orElse(Level.RESTRICTED),
        minor(labels.get(LABEL_PREFIX + "enforce-version")));
  }

  /** Without a label of its own, it warns of what is enforced. */
  static Standard warned(Map<String, String> labels) {
    String level = labels.get(LABEL_PREFIX + "warn");
    return new Standard(
        level == null ? enforced(labels).level : Level.parse(level).orElse(Level.PRIVILEGED),
        minor(
            labels.getOrDefault(
                LABEL_PREFIX + "warn-version",
                level == null ? labels.get(LABEL_PREFIX + "enforce-version") : null)));
  }

  /** Reports the changed labels that name no level or version. */
  static void validate(Map<String, String> before, Map<String, String> labels, FieldErrors errors) {
    for (String key :
        List.of("enforce", "enforce-version", "audit", "audit-version", "warn", "warn-version")) {
      String value = labels.get(LABEL_PREFIX + key);
      if (value != null && !value.equals(before.get(LABEL_PREFIX + key))) {
        boolean version = key.endsWith("version");
        if (version ? !VERSION.matcher(value).matches() : Level.parse(value).isEmpty()) {
          errors
              .at("metadata.labels[" + LABEL_PREFIX + key + "]")
              .invalid(
                  value,
                  version
                      ? "must be \"latest\" or \"v1.x\""
                      : "must be one of privileged, baseline, restricted");
        }
      }
    }
  }

  /** In upstream's order. */
  List<Violation> check(ObjectMeta metadata, PodSpec spec) {
    if (level == Level.PRIVILEGED) {
      return List.of();
    }
    CheckedPod pod = new CheckedPod(metadata, spec);
    BaselineChecks.run(pod, minor, level == Level.RESTRICTED);
    if (level == Level.RESTRICTED) {
      RestrictedChecks.run(pod, minor);
    }
    return pod.violations();
  }

  @Override
  public String toString() {
    return level.label() + ":" + (minor == LATEST ? "latest" : "v1." + minor);
  }

  private static int minor(@Nullable String version) {
    Matcher parts = VERSION.matcher(Strings.nullToEmpty(version));
    return parts.matches() && parts.group(1) != null ? Integer.parseInt(parts.group(1)) : LATEST;
  }
}
