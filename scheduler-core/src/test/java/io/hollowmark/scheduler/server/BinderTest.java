package io.hollowmark.scheduler.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Response;
import io.hollowmark.client.Transport;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/**
 * A binding may fail only once the pod is known to be unbound, since its room is then given away.
 */
class BinderTest {
  private static final ObjectMeta POD =
      ObjectMetas.named("default", "p").toBuilder().setUid("uid").build();

  private final SimulatedLoop loop = new SimulatedLoop();
  private final Queue<Future<Response>> posts = new ArrayDeque<>();
  private Future<Response> laterPosts = status(201);
  private String shownNode = "";

  @Test
  void lostAnswerThatHidABindingIsASuccess() {
    posts.add(Future.failedFuture(new IOException("reset")));
    laterPosts = status(409);
    shownNode = "a";
    assertThat(bind().succeeded()).isTrue();
  }

  @Test
  void podBoundElsewhereIsAFailure() {
    laterPosts = status(409);
    shownNode = "b";
    assertThat(ApiException.code(bind().cause())).isEqualTo(409);
  }

  @Test
  void bindingStaysOpenForAsLongAsTheServerIsAway() {
    laterPosts = Future.failedFuture(new IOException("refused"));
    Future<Void> binding = bind();
    assertThat(binding.isComplete()).isFalse();

    laterPosts = status(201);
    loop.advance(Duration.ofSeconds(10));
    assertThat(binding.succeeded()).isTrue();
  }

  @Test
  void serverErrorIsNotTakenForUnboundAtOnce() {
    posts.add(status(500));
    assertThat(bind().succeeded()).isTrue();
  }

  @Test
  void lastingServerErrorIsAFailure() {
    laterPosts = status(500);
    assertThat(ApiException.code(bind().cause())).isEqualTo(500);
  }

  private Future<Void> bind() {
    Transport server =
        new Transport() {
          @Override
          public Future<Response> send(Call call) {
            Pod pod =
                Pod.newBuilder()
                    .setMetadata(POD)
                    .setSpec(PodSpec.newBuilder().setNodeName(shownNode))
                    .build();
            Future<Response> answer =
                call.verb() == Call.Verb.GET
                    ? Future.succeededFuture(new Response(200, Envelope.wrap(Kinds.POD, pod), null))
                    : posts.isEmpty() ? laterPosts : posts.remove();
            return loop.sleep(Duration.ofMillis(1)).compose(due -> answer);
          }

          @Override
          public Cancellable stream(Call call, Listener listener) {
            throw new AssertionError("a binder watches nothing");
          }

          @Override
          public void close() {}
        };
    Future<Void> binding = new Binder(new ApiClient(server, loop)).bind(POD, "a");
    loop.advance(Duration.ofMinutes(10));
    return binding;
  }

  private static Future<Response> status(int code) {
    return Future.succeededFuture(new Response(code, ByteString.EMPTY, null));
  }
}
