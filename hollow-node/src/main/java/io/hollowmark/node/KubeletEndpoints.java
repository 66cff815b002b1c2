package io.hollowmark.node;

import static io.hollowmark.runtime.loop.Future.failedFuture;
import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import com.google.common.base.Suppliers;
import com.google.common.net.InetAddresses;
import com.google.protobuf.ByteString;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Retries;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.client.config.Pem;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.node.identity.NodeIdentity;
import io.hollowmark.node.server.WebhookAuth;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.direct.DirectServers;
import io.hollowmark.runtime.http.Body;
import io.hollowmark.runtime.http.Endpoint;
import io.hollowmark.runtime.http.Exchange;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.ListenOptions;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.RequestHandler;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.http.Server;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.pki.Trust;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Offers the API of a fleet's nodes: by direct call to an API server in this process and, with a
 * {@link KubeletPort}, on each node's address. Safe for any thread.
 */
final class KubeletEndpoints {
  /** Names the node in a direct call. No socket leads to the handler that reads it. */
  private static final String NODE_HEADER = "hollowmark-node";

  private final Environment environment;
  private final FleetConfig config;
  private final Function<String, @Nullable HollowNode> nodes;
  private final DirectServers direct = new DirectServers(Duration.ZERO);
  private final Map<Loop, Endpoint> byLoop = new ConcurrentHashMap<>();
  private final Supplier<CertificateAuthority> signer;
  private volatile @Nullable Trust clients;

  KubeletEndpoints(
      Environment environment, FleetConfig config, Function<String, @Nullable HollowNode> nodes) {
    this.environment = environment;
    this.config = config;
    this.nodes = nodes;
    signer =
        Suppliers.memoize(
            () ->
                config.options().identity() instanceof NodeIdentity.Signed signed
                    ? signed.authority()
                    : requireNonNullElseGet(config.authority(), CertificateAuthority::create));
  }

  /**
   * Finds out whose client certificates to accept. The authority in the kubeconfig will not do: it
   * signs the server's certificate, and may be one that signs anybody's.
   */
  Future<Void> prepare(ApiClient adminClient) {
    KubeletPort port = config.options().kubeletPort();
    clients =
        port.clients() == null && config.authority() != null
            ? config.authority().trust()
            : port.clients();
    if (port.port() == 0 || clients != null) {
      return succeededFuture();
    }
    String name = "extension-apiserver-authentication";
    return Retries.patiently(
            adminClient.loop(), () -> adminClient.get(Kinds.CONFIG_MAP, "kube-system", name))
        .map(published -> published.getDataOrDefault("client-ca-file", ""))
        .recover(failure -> ApiException.ignoring(403, 404).apply(failure).map(""))
        .onSuccess(
            pem -> {
              if (pem.isBlank()) {
                LoggerFactory.getLogger(KubeletEndpoints.class)
                    .warn(
                        "the nodes accept tokens but no client certificates, since the ConfigMap kube-system/{} gives no authority for them; --client-ca-file names one",
                        name);
              }
              clients = pem.isBlank() ? Trust.nobody() : new Trust(Pem.certificates(pem, name));
            })
        .mapEmpty();
  }

  /** Call it on the node's loop. */
  Future<Server> listen(Node node, ApiClient client, RequestHandler api) {
    String name = node.getMetadata().getName();
    String address = node.getStatus().getAddresses(0).getAddress();
    if (InetAddresses.forString(address).isAnyLocalAddress()) {
      return failedFuture(
          new BadInput(
              "--node-ip-range gives the node "
                  + name
                  + " the address "
                  + address
                  + ", which stands for every address of this machine"));
    }
    return environment.listen(
        new WebhookAuth(name, client, api),
        client.loop(),
        new ListenOptions(
            address,
            config.options().kubeletPort().port(),
            address,
            new ListenOptions.Tls(
                signer.get().server(List.of(name, address)), requireNonNull(clients))));
  }

  /** A way from the caller's loop to this node; null if the fleet has none of that name. */
  @Nullable RequestHandler connect(String name, Loop caller) {
    HollowNode node = nodes.apply(name);
    if (node == null) {
      return null;
    }
    Endpoint endpoint =
        byLoop.computeIfAbsent(
            node.loop(),
            loop ->
                ClusterAccess.of(
                        direct.add(this::dispatch, loop, Trust.nobody()).address(),
                        null,
                        new Credentials(null, null))
                    .endpoint(null));
    return (request, response) ->
        direct
            .connect(endpoint, caller)
            .handle(
                new Request(
                    request.method(),
                    request.uri(),
                    Headers.of(NODE_HEADER, name).with(request.headers()),
                    Body.of(ByteString.EMPTY),
                    null),
                response);
  }

  private Exchange dispatch(Request request, ResponseWriter response) {
    HollowNode node = nodes.apply(requireNonNull(request.header(NODE_HEADER)));
    RequestHandler api = node == null ? null : node.api();
    if (api == null) {
      response.send(503, Headers.NONE, ByteString.copyFromUtf8("the node is stopped"));
      return Exchange.DONE;
    }
    return api.handle(request, response);
  }
}
