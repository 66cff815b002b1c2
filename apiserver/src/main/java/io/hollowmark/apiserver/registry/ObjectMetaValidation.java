package io.hollowmark.apiserver.registry;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import com.google.protobuf.ByteString;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.OwnerReference;
import java.util.List;
import java.util.Map;

/** Refuses the metadata that upstream refuses, whatever the kind. */
final class ObjectMetaValidation {
  private static final int MAX_ANNOTATION_BYTES = 256 << 10;

  private ObjectMetaValidation() {}

  static void name(ObjectMeta metadata, NameFormat syntax, FieldErrors errors) {
    if (metadata.getName().isEmpty()) {
      errors.at("name").required("name or generateName is required");
    } else {
      errors.at("name").syntax(syntax, metadata.getName());
    }
  }

  static void content(ObjectMeta metadata, FieldErrors errors) {
    errors.at("labels").labels(metadata.getLabelsMap());
    long bytes = 0;
    for (Map.Entry<String, String> annotation : metadata.getAnnotationsMap().entrySet()) {
      errors.at("annotations").syntax(NameFormat.QUALIFIED, Ascii.toLowerCase(annotation.getKey()));
      bytes += annotation.getKey().length() + ByteString.copyFromUtf8(annotation.getValue()).size();
    }
    if (bytes > MAX_ANNOTATION_BYTES) {
      errors.at("annotations").tooLong(MAX_ANNOTATION_BYTES);
    }
    int controllers = 0;
    for (OwnerReference owner : metadata.getOwnerReferencesList()) {
      given(owner.getApiVersion(), "apiVersion", errors);
      given(owner.getKind(), "kind", errors);
      given(owner.getName(), "name", errors);
      given(owner.getUid(), "uid", errors);
      if (owner.getController() && ++controllers > 1) {
        errors
            .at("ownerReferences")
            .invalid(owner, "Only one reference can have Controller set to true");
      }
    }
    List<String> finalizers = metadata.getFinalizersList();
    finalizers.forEach(
        finalizer -> errors.at("finalizers").syntax(NameFormat.QUALIFIED, finalizer));
    if (finalizers.contains("orphan") && finalizers.contains("foregroundDeletion")) {
      errors
          .at("finalizers")
          .invalid(finalizers, "finalizer orphan and foregroundDeletion cannot be both set");
    }
  }

  static void change(ObjectMeta before, ObjectMeta after, FieldErrors errors) {
    if (before.hasDeletionTimestamp()
        && !ImmutableSet.copyOf(before.getFinalizersList())
            .containsAll(after.getFinalizersList())) {
      errors
          .at("finalizers")
          .forbidden("no new finalizers can be added if the object is being deleted");
    }
    errors.at("uid").immutable(before.getUid(), after.getUid());
    errors
        .at("deletionTimestamp")
        .immutable(before.getDeletionTimestamp(), after.getDeletionTimestamp());
    errors
        .at("deletionGracePeriodSeconds")
        .immutable(before.getDeletionGracePeriodSeconds(), after.getDeletionGracePeriodSeconds());
  }

  private static void given(String value, String field, FieldErrors errors) {
    if (value.isEmpty()) {
      errors.at("ownerReferences").at(field).invalid(value, "must not be empty");
    }
  }
}
