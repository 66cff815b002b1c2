package io.hollowmark.scale.snapshot;

import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.Reader;

/**
 * Passes over the container logs that {@code kubectl cluster-info dump} prints between its
 * documents.
 */
final class WithoutLogs extends Reader {
  private static final String START = "==== START logs";

  private final BufferedReader in;
  private boolean lineStart = true;

  WithoutLogs(BufferedReader in) {
    this.in = in;
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    while (lineStart && logAhead()) {
      skipLog();
    }
    in.mark(length);
    int count = in.read(buffer, offset, length);
    for (int i = 0; i < count; i++) {
      if (buffer[offset + i] == '\n' && (i == count - 1 || buffer[offset + i + 1] == '=')) {
        in.reset();
        lineStart = true;
        return (int) in.skip(i + 1L);
      }
    }
    lineStart = false;
    return count;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  private boolean logAhead() throws IOException {
    in.mark(START.length());
    int matched = 0;
    while (matched < START.length() && in.read() == START.charAt(matched)) {
      matched++;
    }
    in.reset();
    return matched == START.length();
  }

  /** A log need not end its last line, so the closing mark may follow other text. */
  private void skipLog() throws IOException {
    String end = requireNonNull(in.readLine()).replaceFirst("START", "END");
    for (String line = ""; !line.endsWith(end); ) {
      line = in.readLine();
      if (line == null) {
        throw new EOFException("it ends inside a container's log, so it was cut short");
      }
    }
  }
}
