package io.hollowmark.apiserver.registry;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Syntax;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import java.util.List;
import java.util.Map;

/** Refuses the metadata that upstream refuses, whatever the kind. */
final class MetadataChecks {
  private static final int MAX_ANNOTATION_BYTES = 256 << 10;

  private MetadataChecks() {}

  static void name(ObjectMeta metadata, Syntax syntax, FieldErrors problems) {
    if (metadata.getName().isEmpty()) {
      problems.at("name").required("name or generateName is required");
    } else {
      problems.at("name").syntax(syntax, metadata.getName());
    }
  }

  static void content(ObjectMeta metadata, FieldErrors problems) {
    problems.at("labels").labels(metadata.getLabelsMap());
    long bytes = 0;
    for (Map.Entry<String, String> annotation : metadata.getAnnotationsMap().entrySet()) {
      problems.at("annotations").syntax(Syntax.QUALIFIED, Ascii.toLowerCase(annotation.getKey()));
      bytes += annotation.getKey().length() + ByteString.copyFromUtf8(annotation.getValue()).size();
    }
    if (bytes > MAX_ANNOTATION_BYTES) {
      problems.at("annotations").tooLong(MAX_ANNOTATION_BYTES);
    }
    int controllers = 0;
    for (OwnerReference owner : metadata.getOwnerReferencesList()) {
      given(owner.getApiVersion(), "apiVersion", problems);
      given(owner.getKind(), "kind", problems);
      given(owner.getName(), "name", problems);
      given(owner.getUid(), "uid", problems);
      if (owner.getController() && ++controllers > 1) {
        problems
            .at("ownerReferences")
            .invalid(owner, "Only one reference can have Controller set to true");
      }
    }
    List<String> finalizers = metadata.getFinalizersList();
    finalizers.forEach(finalizer -> problems.at("finalizers").syntax(Syntax.QUALIFIED, finalizer));
    if (finalizers.contains("orphan") && finalizers.contains("foregroundDeletion")) {
      problems
          .at("finalizers")
          .invalid(finalizers, "finalizer orphan and foregroundDeletion cannot be both set");
    }
  }

  static void change(ObjectMeta before, ObjectMeta after, FieldErrors problems) {
    if (before.hasDeletionTimestamp()
        && !ImmutableSet.copyOf(before.getFinalizersList())
            .containsAll(after.getFinalizersList())) {
      problems
          .at("finalizers")
          .forbidden("no new finalizers can be added if the object is being deleted");
    }
    problems.at("uid").immutable(before.getUid(), after.getUid());
    problems
        .at("deletionTimestamp")
        .immutable(before.getDeletionTimestamp(), after.getDeletionTimestamp());
    problems
        .at("deletionGracePeriodSeconds")
        .immutable(before.getDeletionGracePeriodSeconds(), after.getDeletionGracePeriodSeconds());
  }

  private static void given(String value, String field, FieldErrors problems) {
    if (value.isEmpty()) {
      problems.at("ownerReferences").at(field).invalid(value, "must not be empty");
    }
  }
}
