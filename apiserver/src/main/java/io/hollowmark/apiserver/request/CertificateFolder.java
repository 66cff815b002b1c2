package io.hollowmark.apiserver.request;

import io.hollowmark.client.config.Pem;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Identity;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Keeps a server's certificate authority in {@code ca.crt} and {@code ca.key}, so that credentials
 * outlast a restart.
 */
public final class CertificateFolder {
  private CertificateFolder() {}

  /** Makes the authority if the folder has none. Servers that start together get the same one. */
  public static synchronized CertificateAuthority open(Path folder) {
    Path certificate = folder.resolve("ca.crt");
    Path key = folder.resolve("ca.key");
    try {
      if (!Files.exists(certificate)) {
        create(Files.createDirectories(folder), certificate, key);
      }
      return new CertificateAuthority(new Identity(Pem.certificates(certificate), Pem.key(key)));
    } catch (IOException e) {
      throw BadInput.of(folder, e);
    }
  }

  private static void create(Path folder, Path certificate, Path key) throws IOException {
    try (FileChannel lock =
        FileChannel.open(
            folder.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      lock.lock();
      if (Files.exists(certificate)) {
        return;
      }
      if (Files.exists(key)) {
        throw new BadInput(key + " has no ca.crt beside it: put that back, or remove the key");
      }
      Identity authority = CertificateAuthority.create().identity();
      PrivateFiles.write(key, Pem.of(authority.key()));
      PrivateFiles.write(certificate, Pem.of(authority.certificate()));
    }
  }
}
