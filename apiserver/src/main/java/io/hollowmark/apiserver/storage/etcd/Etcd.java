package io.hollowmark.apiserver.storage.etcd;

import static com.google.common.net.UrlEscapers.urlPathSegmentEscaper;
import static io.hollowmark.runtime.loop.Future.succeededFuture;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.DeleteOption;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.PutOption;
import io.etcd.jetcd.options.WatchOption;
import io.etcd.jetcd.watch.WatchEvent;
import io.hollowmark.apiserver.storage.Write;
import io.hollowmark.client.ApiException;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.pki.Identity;
import io.netty.handler.ssl.SslContextBuilder;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/**
 * The calls that the store makes of etcd. Each has a deadline, is tried once, and answers on the
 * store's loop.
 */
final class Etcd implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int PAGE = 500;
  private static final ByteSequence NUL = ByteSequence.from(new byte[1]);
  private final Client client;
  private final Loop loop;

  Etcd(EtcdConfig config, Loop loop) {
    this.loop = loop;
    // A repeated transaction would report its own first try as a conflict.
    ClientBuilder builder =
        Client.builder()
            .target(target(config.servers()))
            .retryMaxAttempts(0)
            .waitForReady(false)
            .maxInboundMessageSize(Integer.MAX_VALUE);
    try {
      client = (config.secure() ? builder.sslContext(tls -> secure(tls, config)) : builder).build();
    } catch (SSLException e) {
      throw new BadInput("cannot use the certificates for etcd: " + e.getMessage(), e);
    }
  }

  private static void secure(SslContextBuilder tls, EtcdConfig config) {
    if (!config.authorities().isEmpty()) {
      tls.trustManager(config.authorities());
    }
    Identity identity = config.identity();
    if (identity != null) {
      tls.keyManager(identity.key(), identity.getCertificateChain(""));
    }
  }

  /** The current revision, by a linearizable read. */
  Future<Long> revision() {
    return answer(client.getKVClient().get(KeyLayout.FORMAT))
        .map(response -> response.getHeader().getRevision());
  }

  /**
   * The format of the data, which is ours if there was none. It reads first, because a full etcd
   * refuses every transaction with a put in it, whichever branch would run.
   */
  Future<String> claimFormat() {
    return answer(client.getKVClient().get(KeyLayout.FORMAT))
        .compose(
            response ->
                response.getKvs().isEmpty()
                    ? createFormat()
                    : succeededFuture(response.getKvs().get(0).getValue().toString(UTF_8)));
  }

  private Future<String> createFormat() {
    return answer(
            client
                .getKVClient()
                .txn()
                .If(unchanged(KeyLayout.FORMAT, 0))
                .Then(put(KeyLayout.FORMAT, KeyLayout.bytes(KeyLayout.VERSION)))
                .Else(Op.get(KeyLayout.FORMAT, GetOption.DEFAULT))
                .commit())
        .map(
            response ->
                response.isSucceeded()
                    ? KeyLayout.VERSION
                    : response.getGetResponses().get(0).getKvs().get(0).getValue().toString(UTF_8));
  }

  Future<TxnResponse> write(Write write) {
    ByteSequence key = new KeyLayout.Address(write.resource(), write.key()).bytes();
    ByteSequence value = ByteSequence.from(write.object());
    Op[] change =
        write.removal()
            ? new Op[] {put(KeyLayout.REMOVED, value), Op.delete(key, DeleteOption.DEFAULT)}
            : new Op[] {put(key, value)};
    return answer(
        client.getKVClient().txn().If(unchanged(key, write.expected())).Then(change).commit());
  }

  /** Passes on every object as it was at a revision. */
  Future<Void> readAll(long revision, Consumer<KeyValue> each) {
    return readFrom(KeyLayout.OBJECTS, revision, each);
  }

  /** Follows every key, ours or not, so that no revision is missing from what it passes on. */
  Cancellable watch(long from, Consumer<List<WatchEvent>> events, Consumer<Throwable> ended) {
    Watch.Watcher watcher =
        client
            .getWatchClient()
            .watch(
                NUL,
                WatchOption.builder()
                    .withRange(NUL)
                    .withRevision(from)
                    .withRequireLeader(true)
                    .build(),
                response -> loop.execute(() -> events.accept(response.getEvents())),
                failure -> loop.execute(() -> ended.accept(failure)));
    return watcher::close;
  }

  /** A key that is not Hollowmark's, if there is one now. */
  Future<Optional<ByteSequence>> foreignKey() {
    return firstKey(NUL, KeyLayout.ROOT)
        .compose(
            below ->
                below.isPresent() ? succeededFuture(below) : firstKey(KeyLayout.AFTER_ROOT, NUL));
  }

  private Future<Optional<ByteSequence>> firstKey(ByteSequence from, ByteSequence end) {
    return answer(
            client
                .getKVClient()
                .get(
                    from,
                    GetOption.builder().withRange(end).withLimit(1).withKeysOnly(true).build()))
        .map(response -> response.getKvs().stream().findFirst().map(KeyValue::getKey));
  }

  Future<Void> compact(long revision) {
    return answer(client.getKVClient().compact(revision)).mapEmpty();
  }

  @Override
  public void close() {
    client.close();
  }

  private Future<Void> readFrom(ByteSequence first, long revision, Consumer<KeyValue> each) {
    Future<GetResponse> page =
        answer(
            client
                .getKVClient()
                .get(
                    first,
                    GetOption.builder()
                        .withRange(KeyLayout.AFTER_OBJECTS)
                        .withRevision(revision)
                        .withLimit(PAGE)
                        .build()));
    return page.compose(
        response -> {
          response.getKvs().forEach(each);
          return response.isMore()
              ? readFrom(
                  response.getKvs().get(response.getKvs().size() - 1).getKey().concat(NUL),
                  revision,
                  each)
              : succeededFuture();
        });
  }

  private <T> Future<T> answer(CompletableFuture<T> call) {
    Promise<T> result = Promise.promise();
    Cancellable deadline =
        loop.after(
            TIMEOUT,
            () -> result.tryFail(unavailable("no answer in " + TIMEOUT.toSeconds() + " s")));
    Future.fromCompletionStage(call)
        .onComplete(
            done ->
                loop.execute(
                    () -> {
                      deadline.cancel();
                      if (done.succeeded()) {
                        result.tryComplete(done.result());
                      } else {
                        result.tryFail(
                            unavailable(
                                String.valueOf(
                                    Throwables.getRootCause(done.cause()).getMessage())));
                      }
                    }));
    return result.future();
  }

  /** It has no Retry-After, since the write may have happened. */
  static ApiException unavailable(String why) {
    return new ApiException(503, "ServiceUnavailable", "etcd: " + why);
  }

  /** jetcd's own target leaves an IPv6 address's brackets bare, and gRPC then refuses it. */
  private static String target(List<URI> servers) {
    return servers.stream()
        .map(server -> urlPathSegmentEscaper().escape(server.getHost() + ":" + server.getPort()))
        .distinct()
        .collect(joining(",", "ip:///", ""));
  }

  private static Cmp unchanged(ByteSequence key, long revision) {
    return new Cmp(key, Cmp.Op.EQUAL, CmpTarget.modRevision(revision));
  }

  private static Op put(ByteSequence key, ByteSequence value) {
    return Op.put(key, value, PutOption.DEFAULT);
  }
}
