package io.hollowmark.kube.time;

import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import io.hollowmark.kube.failure.BadInput;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A CronJob's schedule: five fields, a name such as {@code @daily}, or {@code @every} and a
 * duration.
 */
public final class CronSchedule {
  private static final CronParser PARSER =
      new CronParser(
          CronDefinitionBuilder.defineCron()
              .withMinutes()
              .withValidRange(0, 59)
              .withStrictRange()
              .and()
              .withHours()
              .withValidRange(0, 23)
              .withStrictRange()
              .and()
              .withDayOfMonth()
              .withValidRange(1, 31)
              .withStrictRange()
              .and()
              .withMonth()
              .withValidRange(1, 12)
              .withStrictRange()
              .and()
              .withDayOfWeek()
              .withValidRange(0, 7)
              .withMondayDoWValue(1)
              .withIntMapping(7, 0)
              .withStrictRange()
              .and()
              .instance());
  private static final Map<String, String> NAMES =
      ImmutableMap.of(
          "@yearly",
          "0 0 1 1 *",
          "@annually",
          "0 0 1 1 *",
          "@monthly",
          "0 0 1 * *",
          "@weekly",
          "0 0 * * 0",
          "@daily",
          "0 0 * * *",
          "@midnight",
          "0 0 * * *",
          "@hourly",
          "0 * * * *");
  private static final List<String> DAYS = List.of("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT");
  private static final Pattern STEP = Pattern.compile("(?<![^,])(\\*|\\w+)(?:-(\\w+))?/(\\d+)");
  private static final Pattern SEVENTH_DAY = Pattern.compile("(?<![/\\d])7");
  private static final String EVERY = "@every ";

  private final @Nullable ExecutionTime times;
  private final long periodSeconds;
  private final ZoneId zone;

  /**
   * @throws IllegalArgumentException if the text is no schedule
   */
  public CronSchedule(String text, ZoneId zone) {
    this.zone = zone;
    if (text.startsWith(EVERY)) {
      times = null;
      try {
        periodSeconds = Math.max(1, GoDuration.parse(text.substring(EVERY.length())).toSeconds());
      } catch (BadInput e) {
        throw new IllegalArgumentException(e.getMessage(), e);
      }
      return;
    }
    if (text.contains("TZ")) {
      throw new IllegalArgumentException(
          "cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
    }
    if (text.startsWith("@") && !NAMES.containsKey(text)) {
      throw new IllegalArgumentException("unrecognized descriptor: " + text);
    }
    List<String> fields =
        Splitter.on(CharMatcher.whitespace())
            .omitEmptyStrings()
            .splitToList(NAMES.getOrDefault(text, text));
    if (fields.size() != 5) {
      throw new IllegalArgumentException(
          "expected exactly 5 fields, found "
              + fields.size()
              + ": ["
              + String.join(" ", fields)
              + "]");
    }
    times =
        ExecutionTime.forCron(
            PARSER.parse(
                String.join(
                    " ",
                    plain(fields.get(0), 0, 59),
                    plain(fields.get(1), 0, 23),
                    plain(fields.get(2), 1, 31),
                    plain(fields.get(3), 1, 12),
                    plain(weekdays(fields.get(4)), 0, 6))));
    periodSeconds = 0;
  }

  /** The library takes SUN for 7, which would turn SUN-THU backwards. Upstream has no day 7. */
  private static String weekdays(String field) {
    String numbered = Ascii.toUpperCase(field);
    for (String day : DAYS) {
      numbered = numbered.replace(day, Integer.toString(DAYS.indexOf(day)));
    }
    if (SEVENTH_DAY.matcher(numbered).find()) {
      throw new IllegalArgumentException("end of range (7) above maximum (6): " + field);
    }
    return numbered;
  }

  /**
   * Rewrites what upstream takes and the library does not: a question mark, and a step as long as
   * its field.
   */
  private static String plain(String field, int first, int last) {
    return STEP.matcher(field.replace('?', '*'))
        .replaceAll(
            part -> {
              boolean all = part.group(1).equals("*");
              String from = all ? Integer.toString(first) : part.group(1);
              int step = Integer.parseInt(part.group(3));
              if (all && step == 1) {
                return "*";
              }
              return step > last - first
                  ? from
                  : from
                      + "-"
                      + Objects.requireNonNullElse(part.group(2), Integer.toString(last))
                      + "/"
                      + step;
            });
  }

  /** The first time after this one. Empty for a day that never comes. */
  public Optional<Instant> next(Instant after) {
    Instant whole = after.truncatedTo(ChronoUnit.SECONDS);
    return times == null
        ? Optional.of(whole.plusSeconds(periodSeconds))
        : times.nextExecution(whole.atZone(zone)).map(ZonedDateTime::toInstant);
  }

  /** The last time after {@code since} that is not after {@code now}. */
  public Optional<Instant> latest(Instant since, Instant now) {
    Optional<Instant> first = next(since).filter(time -> !time.isAfter(now));
    if (first.isEmpty()) {
      return first;
    }
    if (times == null) {
      return first.map(
          time ->
              time.plusSeconds(
                  Duration.between(time, now).toSeconds() / periodSeconds * periodSeconds));
    }
    return times
        .lastExecution(now.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1).atZone(zone))
        .map(ZonedDateTime::toInstant)
        .filter(first.get()::isBefore)
        .or(() -> first);
  }
}
