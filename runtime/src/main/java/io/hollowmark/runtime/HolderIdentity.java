package io.hollowmark.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Who uses something that outlasts a process, such as a Node or a temporary folder. A later process
 * of the same user on the same Linux machine can tell from the id whether that process has ended.
 *
 * @param id {@code MACHINE-PID-START-SERIAL}, which is a valid label value; empty if nobody signed
 */
public record HolderIdentity(String id) {
  /** What this process can tell of a holder's. */
  public enum State {
    RUNNING,
    ENDED,
    /** It is on another machine, or in this very process and not released. */
    UNKNOWN
  }

  private static final Pattern FORM = Pattern.compile("(\\p{XDigit}+)-(\\d{1,18})-(\\d+)-\\d+");
  private static final long PID = ProcessHandle.current().pid();
  private static final String MACHINE = machine();
  private static final String OWN = MACHINE + "-" + PID + "-" + startOf(PID).orElse("0") + "-";
  private static final Set<HolderIdentity> RELEASED = ConcurrentHashMap.newKeySet();
  private static final AtomicLong SERIAL = new AtomicLong();

  /** A holder in this process, unlike every other. */
  public static HolderIdentity create() {
    return new HolderIdentity(OWN + SERIAL.incrementAndGet());
  }

  public boolean inThisProcess() {
    return id.startsWith(OWN);
  }

  /** Tells the rest of this process that the holder has ended. */
  public void release() {
    if (inThisProcess()) {
      RELEASED.add(this);
    }
  }

  public State state() {
    if (RELEASED.contains(this)) {
      return State.ENDED;
    }
    Matcher parts = FORM.matcher(id);
    if (!parts.matches() || !parts.group(1).equals(MACHINE) || inThisProcess()) {
      return State.UNKNOWN;
    }
    return startOf(Long.parseLong(parts.group(2))).filter(parts.group(3)::equals).isPresent()
        ? State.RUNNING
        : State.ENDED;
  }

  /**
   * The time to write when this holder renews a Lease. Its last three digits, the microseconds,
   * follow from the id. That shows who renewed last, and adds no byte to the most frequent write.
   */
  public Instant renewTime(Instant now) {
    return now.truncatedTo(ChronoUnit.MILLIS)
        .plus(1 + Math.floorMod(id.hashCode(), 999), ChronoUnit.MICROS);
  }

  /** For a message. */
  public String describe() {
    Matcher parts = FORM.matcher(id);
    return parts.matches() && state() == State.RUNNING
        ? "process " + parts.group(2)
        : "another process";
  }

  /** Equal for processes that see the same process ids. Without Linux's /proc it is unique. */
  private static String machine() {
    String place;
    try {
      place =
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
              + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"))
              + Files.getOwner(Path.of("/proc/self"));
    } catch (IOException notLinux) {
      place = UUID.randomUUID().toString();
    }
    return Hashing.sha256().hashString(place, UTF_8).toString().substring(0, 12);
  }

  /**
   * When the process started, in ticks since boot; empty if it has ended. {@link ProcessHandle}
   * would count a killed process as alive until its parent has waited for it.
   */
  private static Optional<String> startOf(long pid) {
    try {
      String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
      // proc_pid_stat(5): after the name in parentheses come the state, and 19 fields on the start.
      List<String> fields = Splitter.on(' ').splitToList(stat.substring(stat.lastIndexOf(')') + 2));
      return fields.get(0).equals("Z") ? Optional.empty() : Optional.of(fields.get(19));
    } catch (IOException gone) {
      return Optional.empty();
    }
  }
}
