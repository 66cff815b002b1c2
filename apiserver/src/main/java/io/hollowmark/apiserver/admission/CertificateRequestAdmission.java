package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.apiserver.authorization.Authorizer;
import io.hollowmark.k8s.certificates.v1.CertificateSigningRequest;
import io.hollowmark.kube.wire.SemanticEquality;
import io.hollowmark.runtime.loop.Future;
import java.util.stream.Stream;

/**
 * Records who asked for a certificate, and lets only those approve or sign it who may do so for its
 * signer.
 */
public final class CertificateRequestAdmission implements AdmissionPlugin {
  private final Authorizer authorizer;

  public CertificateRequestAdmission(Authorizer authorizer) {
    this.authorizer = authorizer;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return request.object() instanceof CertificateSigningRequest
        && request.operation() != Operation.DELETE;
  }

  @Override
  public Future<Message> mutate(AdmissionRequest request) {
    CertificateSigningRequest.Builder sent =
        ((CertificateSigningRequest) request.object()).toBuilder();
    if (request.oldObject() instanceof CertificateSigningRequest old) {
      sent.setSpec(old.getSpec());
    } else {
      sent.getSpecBuilder()
          .setUsername(request.user().name())
          .clearGroups()
          .addAllGroups(request.user().groups());
    }
    return succeededFuture(sent.build());
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    if (request.oldObject() instanceof CertificateSigningRequest old) {
      if (request.subresource().equals("approval")) {
        require(request, "approve", old.getSpec().getSignerName());
      } else if (!SemanticEquality.deepEqual(
          old.getStatus(), ((CertificateSigningRequest) request.object()).getStatus())) {
        require(request, "sign", old.getSpec().getSignerName());
      }
    }
    return succeededFuture();
  }

  private void require(AdmissionRequest request, String verb, String signer) {
    String wholeDomain = signer.substring(0, signer.indexOf('/') + 1) + "*";
    if (Stream.of(signer, wholeDomain)
        .noneMatch(
            name ->
                authorizer
                    .authorize(
                        Attributes.ofResource(
                            request.user(), verb, request.kind().group(), "signers", "", name))
                    .allowed())) {
      throw request.forbidden(
          "user not permitted to " + verb + " requests with signerName \"" + signer + "\"");
    }
  }
}
