package io.hollowmark.client.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import com.google.protobuf.ByteString;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Interrupted;
import io.hollowmark.runtime.pki.Identity;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.function.Supplier;

/** Runs a kubeconfig's credential plugin. Its standard error passes through to the user. */
final class ExecPlugin {
  private static final int MAX_OUTPUT_BYTES = 1 << 20;

  private final Value exec;
  private final ProcessBuilder command;

  ExecPlugin(Value exec, Path folder, Supplier<ObjectNode> cluster) {
    this.exec = exec;
    String program = exec.get("command").text();
    command =
        new ProcessBuilder(program.contains("/") ? folder.resolve(program).toString() : program)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    command.command().addAll(exec.get("args").texts());
    exec.get("env")
        .list()
        .forEach(
            variable ->
                command
                    .environment()
                    .put(variable.get("name").text(), variable.get("value").text("")));
    ObjectNode request =
        Json.object()
            .put("kind", "ExecCredential")
            .put("apiVersion", exec.get("apiVersion").text());
    // Renewals come in the middle of a run, so only a plugin that insists may ask the user.
    boolean interactive = exec.get("interactiveMode").text("").equals("Always");
    if (interactive) {
      command.redirectInput(ProcessBuilder.Redirect.INHERIT);
    }
    ObjectNode spec = request.putObject("spec").put("interactive", interactive);
    if (exec.get("provideClusterInfo").bool(false)) {
      spec.set("cluster", cluster.get());
    }
    command.environment().put("KUBERNETES_EXEC_INFO", request.toString());
  }

  RenewedCredentials.Grant run() {
    JsonNode status = status(output());
    String source = "the output of " + program();
    String certificate = Strings.emptyToNull(status.path("clientCertificateData").textValue());
    Identity identity =
        certificate != null
            ? new Identity(
                Pem.certificates(certificate, source),
                Pem.key(status.path("clientKeyData").asText(), source))
            : null;
    String token = Strings.emptyToNull(status.path("token").textValue());
    if (token != null && !Credentials.fitsHeader(token)) {
      throw failure("returned a token that " + Credentials.UNFIT);
    }
    if (token == null && identity == null) {
      throw failure("returned neither a token nor a certificate");
    }
    try {
      Instant expires =
          status.hasNonNull("expirationTimestamp")
              ? OffsetDateTime.parse(status.get("expirationTimestamp").asText()).toInstant()
              : Instant.MAX;
      return new RenewedCredentials.Grant(new Credentials(token, identity), used -> expires);
    } catch (DateTimeException e) {
      throw failure("returned an expirationTimestamp that is not an RFC 3339 time");
    }
  }

  private ByteString output() {
    try {
      Process process = command.start();
      try (InputStream in = process.getInputStream()) {
        process.getOutputStream().close();
        byte[] output = in.readNBytes(MAX_OUTPUT_BYTES);
        if (output.length == MAX_OUTPUT_BYTES) {
          throw failure("printed 1 MiB or more");
        }
        if (process.waitFor() != 0) {
          throw failure("exited with code " + process.exitValue());
        }
        return ByteString.copyFrom(output);
      } finally {
        process.destroy();
      }
    } catch (IOException e) {
      throw failure(
          ("could not be started: " + e.getMessage() + " " + exec.get("installHint").text(""))
              .strip());
    } catch (InterruptedException e) {
      throw new Interrupted();
    }
  }

  private JsonNode status(ByteString output) {
    try {
      return Json.parse(output).path("status");
    } catch (BadInput e) {
      // The parser's message would quote the output, which may be a secret.
      throw failure("did not print an ExecCredential in JSON");
    }
  }

  private String program() {
    return exec.get("command").text();
  }

  private CannotRun failure(String what) {
    return new CannotRun(exec.location() + ": the credential plugin " + program() + " " + what);
  }
}
