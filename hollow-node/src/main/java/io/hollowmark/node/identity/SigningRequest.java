package io.hollowmark.node.identity;

import com.google.common.collect.ImmutableSet;
import com.google.protobuf.ByteString;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.client.Query;
import io.hollowmark.client.Retries;
import io.hollowmark.client.config.Pem;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.k8s.certificates.v1.CertificateSigningRequest;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.time.GoDuration;
import io.hollowmark.runtime.loop.Cancellable;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Promise;
import io.hollowmark.runtime.pki.Certificates;
import io.hollowmark.runtime.pki.Subject;
import java.io.IOException;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;

/** Gets a node's certificate from the cluster, as a kubelet's TLS bootstrap does. */
final class SigningRequest implements Reflector.Sink<CertificateSigningRequest> {
  private static final Kind<CertificateSigningRequest> KIND = Kinds.CERTIFICATE_SIGNING_REQUEST;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Promise<List<X509Certificate>> issued = Promise.promise();

  private SigningRequest() {}

  /** Signs with the key, so it is not for a loop. */
  static CertificateSigningRequest of(String user, KeyPair keys) {
    try {
      byte[] der =
          new JcaPKCS10CertificationRequestBuilder(
                  Certificates.name(new Subject(user, NodeCredentials.GROUPS)), keys.getPublic())
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
              .getEncoded();
      CertificateSigningRequest.Builder request = CertificateSigningRequest.newBuilder();
      request.getMetadataBuilder().setGenerateName("csr-").putLabels(HollowLabels.NODE, "true");
      request
          .getSpecBuilder()
          .setRequest(ByteString.copyFromUtf8(Pem.block("CERTIFICATE REQUEST", der)))
          .setSignerName("kubernetes.io/kube-apiserver-client-kubelet")
          .addUsages("digital signature")
          .addUsages("client auth");
      return request.build();
    } catch (IOException | OperatorCreationException e) {
      throw new IllegalStateException(e);
    }
  }

  static Future<List<X509Certificate>> submit(
      CertificateSigningRequest request, ApiClient client, RandomGenerator random) {
    return Retries.patiently(client.loop(), () -> client.create(KIND, request))
        .compose(
            made -> {
              String name = made.getMetadata().getName();
              Query query = Query.named("", name);
              // A kubelet lists once to learn which version of the API is served.
              return client
                  .send(query.call(Call.Verb.LIST, KIND))
                  .transform(
                      either -> {
                        SigningRequest waiter = new SigningRequest();
                        Reflector<CertificateSigningRequest> watch =
                            new Reflector<>(client, KIND, query, waiter, random);
                        Cancellable timeout =
                            client
                                .loop()
                                .after(
                                    PATIENCE,
                                    () ->
                                        waiter.issued.tryFail(
                                            new CannotRun(
                                                "the certificate request "
                                                    + name
                                                    + " was not approved and signed within "
                                                    + GoDuration.format(PATIENCE)
                                                    + ": bind the bootstrap user to the ClusterRole system:certificates.k8s.io:certificatesigningrequests:nodeclient")));
                        watch.start();
                        return waiter
                            .issued
                            .future()
                            .onComplete(
                                over -> {
                                  watch.stop();
                                  timeout.cancel();
                                });
                      });
            });
  }

  @Override
  public void replace(List<CertificateSigningRequest> requests) {
    requests.forEach(this::put);
  }

  @Override
  public void put(CertificateSigningRequest request) {
    String named = "the certificate request " + request.getMetadata().getName();
    request.getStatus().getConditionsList().stream()
        .filter(condition -> ImmutableSet.of("Denied", "Failed").contains(condition.getType()))
        .forEach(
            condition ->
                issued.tryFail(
                    new CannotRun(
                        named
                            + " ended as "
                            + condition.getType()
                            + ": "
                            + condition.getMessage())));
    if (!request.getStatus().getCertificate().isEmpty()) {
      issued.tryComplete(
          Pem.certificates(request.getStatus().getCertificate().toStringUtf8(), named));
    }
  }

  @Override
  public void remove(CertificateSigningRequest request) {
    issued.tryFail(
        new CannotRun(
            "the certificate request " + request.getMetadata().getName() + " was deleted"));
  }

  @Override
  public void listFailed(Throwable cause) {
    if (!ApiException.temporary(cause)) {
      issued.tryFail(cause);
    }
  }
}
