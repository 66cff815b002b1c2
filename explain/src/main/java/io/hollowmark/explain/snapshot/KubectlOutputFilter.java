package io.hollowmark.explain.snapshot;

import static java.util.Objects.requireNonNull;

import io.hollowmark.explain.workload.Humanize;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.Reader;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;

/**
 * Drops the lines of kubectl's output that are no part of a document: the container logs of {@code
 * cluster-info dump}, and the warnings that {@code 2>&1} mixes in. An error from kubectl fails the
 * read, because the dump then lacks objects.
 */
final class KubectlOutputFilter extends Reader {
  private static final String LOG_START = "==== START logs";
  private static final Pattern WARNING = Pattern.compile("Warning: |[IWE]\\d{4} \\d\\d:\\d\\d:");
  private static final String ERROR = "Error from server";
  private static final String FIRST_LETTERS = "=WIE";

  private final BufferedReader in;
  private boolean lineStart = true;

  KubectlOutputFilter(BufferedReader in) {
    this.in = in;
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    if (lineStart) {
      skipToDocument();
    }
    in.mark(length);
    int count = in.read(buffer, offset, length);
    for (int i = 0; i < count; i++) {
      if (buffer[offset + i] == '\n'
          && (i == count - 1 || FIRST_LETTERS.indexOf(buffer[offset + i + 1]) >= 0)) {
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

  private void skipToDocument() throws IOException {
    while (true) {
      String ahead = peek();
      if (ahead.startsWith(LOG_START)) {
        skipLog();
      } else if (WARNING.matcher(ahead).lookingAt()) {
        in.readLine();
      } else if (ahead.startsWith(ERROR)) {
        throw new IOException(
            "kubectl failed while it wrote this dump: "
                + Humanize.printable(requireNonNull(in.readLine())));
      } else {
        return;
      }
    }
  }

  private String peek() throws IOException {
    char[] ahead = new char[ERROR.length()];
    in.mark(ahead.length);
    int count = IOUtils.read(in, ahead);
    in.reset();
    return new String(ahead, 0, count);
  }

  /** A log need not end its last line, so the closing mark may follow other text. */
  private void skipLog() throws IOException {
    String end = requireNonNull(in.readLine()).replaceFirst("START", "END");
    for (String line = ""; !line.endsWith(end); ) {
      line = in.readLine();
      if (line == null) {
        throw new EOFException("it ends inside a container's log");
      }
    }
  }
}
