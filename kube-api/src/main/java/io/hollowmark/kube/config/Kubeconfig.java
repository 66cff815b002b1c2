package io.hollowmark.kube.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.pki.Identity;
import io.hollowmark.kube.pki.Pem;
import io.hollowmark.kube.pki.Trust;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads kubeconfig files as kubectl does. Relative paths are relative to the file that holds them.
 */
public final class Kubeconfig {
  /** How long a token file's content is used before it is read again, as in client-go. */
  private static final Duration TOKEN_FILE_PERIOD = Duration.ofMinutes(1);

  /** One named cluster, user or context. */
  private record Entry(Value body, Path folder) {
    /** The text under {@code KEY-data}, or in the file named by {@code KEY}. */
    Optional<String> pem(String key) {
      Value inline = body.get(key + "-data");
      if (inline.text("").isEmpty()) {
        return file(key).map(Kubeconfig::contents);
      }
      try {
        return Optional.of(new String(Base64.getMimeDecoder().decode(inline.text()), UTF_8));
      } catch (IllegalArgumentException e) {
        throw inline.error(key + "-data is not base64");
      }
    }

    Optional<Path> file(String key) {
      return Optional.of(body.get(key).text(""))
          .filter(name -> !name.isEmpty())
          .map(folder::resolve);
    }

    String source(String key) {
      return body.location() + ": " + key;
    }
  }

  private final List<Path> files;
  private final List<Value> documents;

  private Kubeconfig(List<Path> files) {
    this.files = files;
    this.documents = files.stream().map(YamlFile::read).toList();
  }

  /** Reads the named context, or the current one if the name is null. */
  public static ClusterAccess read(Path file, @Nullable String context) {
    return read(List.of(file), context);
  }

  /** Reads several files as one: the first to define a name wins. */
  public static ClusterAccess read(List<Path> files, @Nullable String context) {
    return new Kubeconfig(files).access(context);
  }

  private ClusterAccess access(@Nullable String chosen) {
    String name =
        chosen != null
            ? chosen
            : documents.stream()
                .map(document -> document.get("current-context").text(""))
                .filter(current -> !current.isEmpty())
                .findFirst()
                .orElseThrow(
                    () ->
                        new BadInput(
                            files.get(0) + ": no current-context is set; name one with --context"));
    Value context = entry("context", name).body();
    Entry cluster = entry("cluster", context.get("cluster").text());
    refuse(cluster, "proxy-url", "connect to the server directly");
    URI server = cluster.body().get("server").parse(Kubeconfig::address);
    Optional<String> authority = cluster.pem("certificate-authority");
    Trust trust =
        cluster.body().get("insecure-skip-tls-verify").bool(false)
            ? null
            : new Trust(
                authority
                    .map(pem -> Pem.certificates(pem, cluster.source("certificate-authority")))
                    .orElse(List.of()));
    String serverName = cluster.body().get("tls-server-name").text(ClusterAccess.hostOf(server));
    ClusterAccess anonymous =
        new ClusterAccess(server, trust, serverName, new Credentials(null, null), List.of());
    // Like kubectl, send no credentials over plain HTTP.
    if (context.get("user").text("").isEmpty() || !anonymous.secure()) {
      return anonymous;
    }

    Entry user = entry("user", context.get("user").text());
    ObjectNode clusterInfo = Json.object().put("server", server.toString());
    authority.ifPresent(pem -> clusterInfo.put("certificate-authority-data", pem.getBytes(UTF_8)));
    ClusterAccess access = anonymous.as(credentials(user, clusterInfo));
    String other = user.body().get("as").text("");
    return other.isEmpty()
        ? access
        : access.impersonating(other, user.body().get("as-groups").texts());
  }

  private static CredentialSource credentials(Entry user, ObjectNode clusterInfo) {
    refuse(user, "auth-provider", "use an exec plugin");
    refuse(user, "username", "use a token or a certificate");
    Identity identity =
        user.pem("client-certificate")
            .map(
                pem ->
                    new Identity(
                        Pem.certificates(pem, user.source("client-certificate")),
                        Pem.key(
                            user.pem("client-key")
                                .orElseThrow(
                                    () ->
                                        user.body()
                                            .error(
                                                "there is a client-certificate but no client-key")),
                            user.source("client-key"))))
            .orElse(null);
    Optional<Path> tokenFile = user.file("tokenFile");
    if (tokenFile.isPresent()) {
      return new RenewedCredentials(
          () ->
              new RenewedCredentials.Grant(
                  new Credentials(contents(tokenFile.get()).strip(), identity),
                  Instant.now().plus(TOKEN_FILE_PERIOD)),
          Instant::now);
    }
    String token = user.body().get("token").text("").strip();
    if (token.isEmpty() && identity == null && user.body().get("exec").present()) {
      return new RenewedCredentials(
          new ExecPlugin(user.body().get("exec"), user.folder(), clusterInfo)::run, Instant::now);
    }
    return new Credentials(token.isEmpty() ? null : token, identity);
  }

  private Entry entry(String sort, String name) {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < files.size(); i++) {
      for (Value item : documents.get(i).get(sort + "s").list()) {
        if (item.get("name").text().equals(name)) {
          return new Entry(
              item.get(sort), requireNonNull(files.get(i).toAbsolutePath().getParent()));
        }
        names.add(item.get("name").text());
      }
    }
    throw new BadInput(
        files.get(0)
            + ": no "
            + sort
            + " is named \""
            + name
            + "\""
            + (names.isEmpty() ? "" : " " + Suggestions.hint(name, names)));
  }

  private static void refuse(Entry entry, String key, String remedy) {
    if (entry.body().get(key).present()) {
      throw entry.body().get(key).error(key + " is not supported: " + remedy);
    }
  }

  private static URI address(String text) {
    try {
      URI server = new URI(text.contains("://") ? text : "https://" + text).parseServerAuthority();
      if (server.getHost() == null
          || server.getPort() > 65535
          || !Set.of("http", "https").contains(server.getScheme())) {
        throw new URISyntaxException(text, "expected https://HOST:PORT");
      }
      return server;
    } catch (URISyntaxException e) {
      throw new BadInput(String.valueOf(e.getMessage()), e);
    }
  }

  private static String contents(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw BadInput.of(file, e);
    }
  }
}
