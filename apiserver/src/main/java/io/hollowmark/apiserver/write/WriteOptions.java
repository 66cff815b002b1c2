package io.hollowmark.apiserver.write;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.AdmissionRequest;
import io.hollowmark.apiserver.admission.AdmissionRequest.Operation;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a write, and how.
 *
 * @param subresource empty for a write to the whole object
 */
public record WriteOptions(User user, String subresource, boolean dryRun) {
  /** For what the server writes of its own accord. */
  public static final WriteOptions INTERNAL =
      new WriteOptions(new User("system:apiserver", List.of(User.MASTERS)), "", false);

  WriteOptions of(String otherSubresource) {
    return new WriteOptions(user, otherSubresource, dryRun);
  }

  /** A delete may ask for a dry run in its body. */
  WriteOptions with(DeleteOptions options) {
    return new WriteOptions(user, subresource, options.getDryRunCount() > 0);
  }

  AdmissionRequest toAdmit(
      Operation operation, Resource<?> resource, Message object, @Nullable Message oldObject) {
    return new AdmissionRequest(
        operation, resource.kind(), subresource, object, oldObject, user, dryRun);
  }
}
