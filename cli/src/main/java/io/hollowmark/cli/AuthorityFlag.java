package io.hollowmark.cli;

import io.hollowmark.apiserver.request.CertificateFolder;
import io.hollowmark.runtime.pki.CertificateAuthority;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a server's certificate authority comes from. */
final class AuthorityFlag {
  @Option(
      names = "--cert-dir",
      paramLabel = "DIR",
      description =
          "Keep the certificate authority here, so that credentials outlast a restart, and work on every server that shares it.")
  private @Nullable Path folder;

  CertificateAuthority open() {
    return folder == null ? CertificateAuthority.create() : CertificateFolder.open(folder);
  }
}
