package io.hollowmark.apiserver.admission;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import org.jspecify.annotations.Nullable;

/**
 * A write, as admission plugins see it.
 *
 * @param object the new version; for a delete, the stored one
 * @param oldObject null for a create. For a subresource and a delete, both may be mere outlines.
 */
public record AdmissionRequest(
    Operation operation,
    Kind<?> kind,
    String subresource,
    Message object,
    @Nullable Message oldObject,
    User user,
    boolean dryRun) {
  /** What the write does. */
  public enum Operation {
    CREATE,
    UPDATE,
    DELETE
  }

  /** Whether it does this to a whole object of the kind, and not to a subresource. */
  public boolean is(Operation wanted, Kind<?> wantedKind) {
    return operation == wanted && subresource.isEmpty() && kind.equals(wantedKind);
  }

  public AdmissionRequest with(Message changed) {
    return changed == object
        ? this
        : new AdmissionRequest(operation, kind, subresource, changed, oldObject, user, dryRun);
  }

  public String namespace() {
    return ObjectMetas.of(object).getNamespace();
  }

  /** The 403. An object that has no name yet is known by its {@code generateName}. */
  public ApiException forbidden(String why, StatusCause... causes) {
    ObjectMeta metadata = ObjectMetas.of(object);
    return StatusErrors.forbidden(
        kind,
        metadata.getName().isEmpty() ? metadata.getGenerateName() : metadata.getName(),
        why,
        causes);
  }
}
