package io.hollowmark.kube.failure;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Something the user wrote is wrong. The message says what, where, and what to do about it. */
public class BadInput extends RuntimeException {
  public BadInput(String message) {
    super(message);
  }

  public BadInput(String message, Throwable cause) {
    super(message, cause);
  }

  /** A file that the user named cannot be read or written. */
  public static BadInput of(Path file, IOException cause) {
    String reason =
        cause instanceof NoSuchFileException
            ? "no such file or folder"
            : cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
    return new BadInput(file + ": " + reason, cause);
  }
}
