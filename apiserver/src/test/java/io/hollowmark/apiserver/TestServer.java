package io.hollowmark.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.authorization.AuthorizationMode;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.client.AuthenticatedConnection;
import io.hollowmark.client.config.Credentials;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.http.Body;
import io.hollowmark.runtime.http.Connection;
import io.hollowmark.runtime.http.Headers;
import io.hollowmark.runtime.http.Request;
import io.hollowmark.runtime.http.ResponseWriter;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.runtime.simulation.Simulation;
import java.time.Duration;
import java.util.List;

/** An API server and a caller of it. Bodies are written in YAML and sent as JSON. */
public final class TestServer implements AutoCloseable {
  public static final String DEFAULT = "/api/v1/namespaces/default";
  public static final String POD =
      "{metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}";

  private final Teardown teardown = new Teardown();
  private final CertificateAuthority authority = CertificateAuthority.create();
  private final Environment callers;
  private final ApiServer server;
  private final Loop loop;
  private final Connection admin;

  /** A response, which grows while a watch is open. */
  public static final class Answer implements ResponseWriter {
    private final Promise<Answer> begun = Promise.promise();
    private final Promise<Answer> ended = Promise.promise();
    private Headers headers = Headers.NONE;
    private ByteString body = ByteString.EMPTY;
    private int code;

    public int code() {
      return code;
    }

    public String text() {
      return body.toStringUtf8();
    }

    public JsonNode json() {
      return Json.parse(body);
    }

    public String at(String pointer) {
      return json().at(pointer).asText();
    }

    public List<String> warnings() {
      return headers.all("warning");
    }

    @CanIgnoreReturnValue
    public Answer expect(int wanted, String... texts) {
      assertThat(code).as(this::text).isEqualTo(wanted);
      for (String text : texts) {
        assertThat(code < 300 ? text() : at("/message")).contains(text);
      }
      return this;
    }

    @Override
    public void send(int status, Headers all, ByteString whole) {
      begin(status, all);
      body = whole;
      end();
    }

    @Override
    public void begin(int status, Headers all) {
      code = status;
      headers = all;
      begun.tryComplete(this);
    }

    @Override
    public void write(List<ByteString> parts) {
      body = body.concat(ByteString.copyFrom(parts));
    }

    @Override
    public void end() {
      ended.tryComplete(this);
    }

    @Override
    public void abort(Throwable cause) {
      ended.tryFail(cause);
    }
  }

  /** On a simulated clock, called directly. */
  public TestServer() {
    this(AuthorizationMode.NODE_RBAC);
  }

  public TestServer(AuthorizationMode mode) {
    this(new Simulation(1, Duration.ZERO), null, mode);
  }

  private TestServer(Environment environment, Listening listening, AuthorizationMode mode) {
    teardown.add(environment);
    server =
        teardown.add(
            ApiServer.start(environment, new ApiServer.Config(listening, authority).with(mode)));
    // A caller in the server's own environment would take no socket.
    callers = listening == null ? environment : teardown.add(new RealEnvironment());
    loop = callers.newLoop();
    admin = new AuthenticatedConnection(callers, server.admin(), loop);
    create(DEFAULT + "/serviceaccounts", "{metadata: {name: default}}");
  }

  /** On the machine's clock, called over TLS on loopback. */
  public static TestServer overSocket() {
    return new TestServer(new RealEnvironment(), Listening.LOOPBACK, AuthorizationMode.NODE_RBAC);
  }

  public ApiServer server() {
    return server;
  }

  public Loop loop() {
    return loop;
  }

  public Environment environment() {
    return callers;
  }

  public void advance(Duration time) {
    ((SimulatedLoop) loop).advance(time);
  }

  public Connection anonymous() {
    return new AuthenticatedConnection(
        callers, server.admin().as(new Credentials(null, null)), loop);
  }

  public Connection user(String name, String... groups) {
    return new AuthenticatedConnection(
        callers, server.admin().as(Credentials.of(authority.client(name, List.of(groups)))), loop);
  }

  public Connection admin() {
    return admin;
  }

  @CanIgnoreReturnValue
  public Answer create(String path, String yaml) {
    return send("POST", path, yaml).expect(201);
  }

  public Answer get(String path) {
    return send("GET", path, "");
  }

  /** As the administrator. A PATCH is a merge patch, unless the headers say otherwise. */
  public Answer send(String method, String path, String yaml, String... headers) {
    return send(admin, method, path, yaml, headers);
  }

  /** Headers are given as name, value, name, value. */
  public Answer send(
      Connection caller, String method, String path, String yaml, String... headers) {
    return raw(
        caller,
        method,
        path,
        yaml.isEmpty() ? "" : YamlFile.parse("test", yaml).toJson().toString(),
        headers);
  }

  public Answer raw(Connection caller, String method, String path, String body, String... headers) {
    return raw(caller, method, path, ByteString.copyFromUtf8(body), headers);
  }

  public Answer raw(
      Connection caller, String method, String path, ByteString body, String... headers) {
    Headers all = Headers.NONE;
    for (int i = 0; i < headers.length; i += 2) {
      all = all.with(headers[i], headers[i + 1]);
    }
    if (all.get("content-type") == null) {
      all =
          all.with(
              "content-type", method.equals("PATCH") ? PatchType.MERGE.contentType() : Reply.JSON);
    }
    Request request = new Request(method, path, all, Body.of(body), null);
    Answer answer = new Answer();
    return loop.await(
        () -> {
          caller.handle(request, answer);
          return answer.ended.future();
        });
  }

  @Override
  public void close() {
    teardown.close();
  }
}
