package io.hollowmark.cluster.upstream;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory a process has held. */
public final class ProcessMemory {
  private static final Pattern PEAK = Pattern.compile("VmHWM:\\s*(\\d+) kB");

  private ProcessMemory() {}

  /** Its peak resident size. Empty on a system without Linux's {@code /proc}. */
  public static OptionalDouble peakMegabytes(ProcessHandle process) {
    try {
      Matcher peak =
          PEAK.matcher(Files.readString(Path.of("/proc", Long.toString(process.pid()), "status")));
      return peak.find()
          ? OptionalDouble.of(Long.parseLong(peak.group(1)) / 1024.0)
          : OptionalDouble.empty();
    } catch (IOException e) {
      return OptionalDouble.empty();
    }
  }
}
