package io.hollowmark.cli;

import io.hollowmark.apiserver.request.Listening;
import picocli.CommandLine.Option;

/** Where a server listens. */
final class ListenFlags {
  @Option(
      names = "--bind-address",
      paramLabel = "IP",
      defaultValue = "127.0.0.1",
      description = "The address to listen on. Default: ${DEFAULT-VALUE}.")
  private String address;

  @Option(
      names = "--secure-port",
      paramLabel = "PORT",
      description = "The port to listen on. Default: any free one.")
  private int port;

  Listening listening() {
    return new Listening(address, port);
  }
}
