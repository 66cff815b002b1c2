package io.hollowmark.node.server;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.protobuf.ByteString;
import io.hollowmark.k8s.meta.v1.Status;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.node.behaviour.ScriptedCommand;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Parameters;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Answers an exec from the container's script, in the channels of Kubernetes' WebSocket protocol.
 */
final class ScriptedExec {
  private static final String PROTOCOL_HEADER = "sec-websocket-protocol";

  /** Those that report an exit code. They differ only in how a caller closes its input. */
  private static final Set<String> PROTOCOLS =
      ImmutableSet.of("v5.channel.k8s.io", "v4.channel.k8s.io");

  private static final char STDOUT = 1;
  private static final char STDERR = 2;
  private static final char STATUS = 3;

  private ScriptedExec() {}

  /**
   * @throws BadInput if the script has no answer, or the caller could not take one
   */
  static void answer(
      List<ScriptedCommand> script, Request request, Parameters query, ResponseWriter response) {
    String command = String.join(" ", query.all("command"));
    ScriptedCommand reply =
        script.stream()
            .filter(each -> each.command().matches(command))
            .findFirst()
            .orElseThrow(
                () ->
                    new BadInput(
                        "a hollow node runs no processes, and the pod's annotation hollowmark.io/exec gives no answer to \""
                            + Ascii.truncate(command, 200, "…")
                            + "\""));
    String protocol =
        request.headers().all(PROTOCOL_HEADER).stream()
            .flatMap(Splitter.on(',').trimResults()::splitToStream)
            .filter(offered -> request.wantsWebSocket() && PROTOCOLS.contains(offered))
            .findFirst()
            .orElseThrow(
                () ->
                    new BadInput(
                        "a hollow node runs no processes, and gives a scripted answer only over a WebSocket with one of "
                            + PROTOCOLS));
    boolean terminal = query.all("tty").contains("1");
    List<String> messages = new ArrayList<>();
    // As from a kubelet, a first message without content says that the channels are open.
    if (query.all("output").contains("1")) {
      messages.addAll(
          List.of(
              "" + STDOUT,
              STDOUT
                  + (terminal
                      ? (reply.stdout() + reply.stderr()).replace("\n", "\r\n")
                      : reply.stdout())));
    }
    if (query.all("error").contains("1") && !terminal) {
      messages.add(STDERR + reply.stderr());
    }
    messages.add(STATUS + status(reply.exitCode()).toString());
    response.begin(ResponseWriter.WEB_SOCKET, Headers.of(PROTOCOL_HEADER, protocol));
    response.write(messages.stream().distinct().map(ByteString::copyFromUtf8).toList());
    response.end();
  }

  private static JsonNode status(int exitCode) {
    Status.Builder status = Status.newBuilder().setStatus(exitCode == 0 ? "Success" : "Failure");
    if (exitCode != 0) {
      status
          .setReason("NonZeroExitCode")
          .setMessage("command terminated with non-zero exit code: " + exitCode)
          .getDetailsBuilder()
          .addCausesBuilder()
          .setReason("ExitCode")
          .setMessage(Integer.toString(exitCode));
    }
    return ToJson.message(status.build());
  }
}
