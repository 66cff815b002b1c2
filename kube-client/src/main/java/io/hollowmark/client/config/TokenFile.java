package io.hollowmark.client.config;

import io.hollowmark.kube.failure.BadInput;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** A token that another program rotates. While its file is missing or empty, the last one holds. */
final class TokenFile {
  private final Path file;
  private String last;

  /** The first token may be empty. */
  TokenFile(Path file, String first) {
    this.file = file;
    last = first;
  }

  synchronized String read() {
    try {
      String token = Kubeconfig.contents(file).strip();
      if (token.isEmpty()) {
        throw new BadInput(file + ": the token file is empty");
      }
      if (!Credentials.fitsHeader(token)) {
        throw new BadInput(file + ": the token " + Credentials.UNFIT);
      }
      last = token;
    } catch (BadInput e) {
      if (last.isEmpty()) {
        throw e;
      }
      LoggerFactory.getLogger(TokenFile.class).warn("keeping the last token: {}", e.getMessage());
    }
    return last;
  }
}
