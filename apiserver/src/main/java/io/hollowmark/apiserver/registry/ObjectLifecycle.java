package io.hollowmark.apiserver.registry;

import com.google.protobuf.Message;
import io.hollowmark.apiserver.builtin.BuiltIn;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.ObjectFields;
import io.hollowmark.apiserver.resource.Option;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * What a create, an update and a delete make of an object, by the rules that all resources share.
 * Pure functions.
 */
public final class ObjectLifecycle {
  private static final String ORPHAN = "orphan";
  private static final String FOREGROUND = "foregroundDeletion";
  private static final long LONGEST_GRACE_SECONDS = Duration.ofDays(36_500).toSeconds();

  private ObjectLifecycle() {}

  /** An object's next version, which may be its last. */
  public record Next<T>(T object, boolean removal) {}

  public static <T extends Message> T beforeCreate(
      Resource<T> resource, T sent, String name, String uid, Instant now) {
    Kind<T> kind = resource.kind();
    ObjectMeta.Builder metadata =
        ObjectMetas.of(sent).toBuilder()
            .setName(name)
            .setUid(uid)
            .setCreationTimestamp(Times.of(now))
            .clearDeletionTimestamp()
            .clearDeletionGracePeriodSeconds()
            .clearSelfLink();
    if (resource.has(Option.GENERATION)) {
      metadata.setGeneration(1);
    }
    T object = ObjectMetas.with(sent, metadata.build());
    if (resource.has(Option.STATUS) && !resource.has(Option.INITIAL_STATUS)) {
      object = ObjectFields.with(kind, object, ObjectFields.STATUS, kind.prototype());
    }
    object = resource.strategy().prepareForCreate(object);
    FieldErrors errors = new FieldErrors();
    ObjectMetaValidation.name(ObjectMetas.of(object), resource.names(), errors.at("metadata"));
    ObjectMetaValidation.content(ObjectMetas.of(object), errors.at("metadata"));
    resource.strategy().validate(object, errors);
    resource.strategy().validateRules(null, object, errors);
    errors.throwIfAny(kind, name);
    if (!metadata.getResourceVersion().isEmpty()) {
      throw new ApiException(500, "", "resourceVersion should not be set on objects to be created");
    }
    return object;
  }

  /**
   * What a client's new version of an object, or of the part that a subresource covers, makes of
   * the stored one.
   */
  public static <T extends Message> Next<T> beforeUpdate(
      Resource<T> resource, T before, T sent, String subresource) {
    Kind<T> kind = resource.kind();
    Strategy<T> strategy = resource.strategy();
    ObjectMeta old = ObjectMetas.of(before);
    checkVersion(resource, old, ObjectMetas.of(sent).getResourceVersion());
    FieldErrors errors = new FieldErrors();
    T after;
    switch (subresource) {
      case "status", "approval" -> {
        ObjectMeta metadata =
            resource.custom()
                ? old.toBuilder()
                    .clearManagedFields()
                    .addAllManagedFields(ObjectMetas.of(sent).getManagedFieldsList())
                    .build()
                : kept(old, ObjectMetas.of(sent));
        after =
            strategy.prepareForStatusUpdate(
                before,
                ObjectMetas.with(
                    ObjectFields.with(kind, before, ObjectFields.STATUS, sent), metadata));
        strategy.validateStatus(after, errors);
      }
      case "finalize" ->
          after =
              ObjectMetas.with(
                  ObjectFields.with(kind, before, ObjectFields.SPEC, sent),
                  kept(old, ObjectMetas.of(sent)));
      default -> {
        after =
            strategy.prepareForUpdate(
                before,
                ObjectMetas.with(
                    resource.has(Option.STATUS)
                        ? ObjectFields.with(kind, sent, ObjectFields.STATUS, before)
                        : sent,
                    kept(old, ObjectMetas.of(sent))));
        if (resource.has(Option.GENERATION) && strategy.newGeneration(before, after)) {
          after =
              ObjectMetas.edit(after, metadata -> metadata.setGeneration(old.getGeneration() + 1));
        }
        strategy.validate(after, errors);
        strategy.validateUpdate(before, after, errors);
      }
    }
    strategy.validateRules(before, after, errors);
    if (!ObjectMetas.of(after).equals(old)) {
      ObjectMetaValidation.content(ObjectMetas.of(after), errors.at("metadata"));
      ObjectMetaValidation.change(old, ObjectMetas.of(after), errors.at("metadata"));
    }
    errors.throwIfAny(kind, old.getName());
    return new Next<>(
        after,
        old.hasDeletionTimestamp()
            && old.getDeletionGracePeriodSeconds() == 0
            && !strategy.hasFinalizers(after));
  }

  public static <T extends Message> Next<T> beforeDelete(
      Resource<T> resource, T object, DeleteOptions options, Instant now) {
    ObjectMeta old = ObjectMetas.of(object);
    checkPreconditions(resource.kind(), old, options.getPreconditions());
    ObjectMeta.Builder metadata = old.toBuilder();
    OptionalLong grace = resource.strategy().gracePeriod(object, options);
    if (old.getDeletionGracePeriodSeconds() > 0) {
      long shorter = bounded(options.getGracePeriodSeconds());
      if (!options.hasGracePeriodSeconds() || shorter >= old.getDeletionGracePeriodSeconds()) {
        return new Next<>(object, false);
      }
      Instant due =
          Times.instant(old.getDeletionTimestamp())
              .minusSeconds(old.getDeletionGracePeriodSeconds() - shorter);
      boolean overdue = due.isBefore(now.truncatedTo(ChronoUnit.SECONDS));
      metadata
          .setDeletionTimestamp(Times.of(overdue ? now : due))
          .setDeletionGracePeriodSeconds(overdue ? Math.min(1, shorter) : shorter);
    } else if (!old.hasDeletionTimestamp()) {
      long seconds = bounded(grace.orElse(0));
      metadata
          .setDeletionTimestamp(Times.of(now.plusSeconds(seconds)))
          .setDeletionGracePeriodSeconds(seconds)
          .setGeneration(old.getGeneration() == 0 ? 0 : old.getGeneration() + 1);
    }
    if (!resource.storageName().equals(BuiltIn.EVENTS.storageName())) {
      metadata
          .clearFinalizers()
          .addAllFinalizers(finalizers(resource, old.getFinalizersList(), options));
    }
    T marked = ObjectMetas.with(object, metadata.build());
    if (!old.hasDeletionTimestamp()) {
      marked = resource.strategy().prepareForDelete(marked);
    }
    boolean removal =
        metadata.getDeletionGracePeriodSeconds() == 0 && !resource.strategy().hasFinalizers(marked);
    boolean nothingToMark =
        grace.isEmpty() || (old.hasDeletionTimestamp() && old.getDeletionGracePeriodSeconds() == 0);
    return new Next<>(removal && nothingToMark ? object : marked, removal);
  }

  public static void checkOptions(DeleteOptions options) {
    FieldErrors errors = new FieldErrors();
    if (options.hasPropagationPolicy()) {
      errors
          .at("propagationPolicy")
          .oneOf(options.getPropagationPolicy(), "Foreground", "Background", "Orphan");
      if (options.hasOrphanDependents()) {
        errors
            .at("propagationPolicy")
            .invalid(
                options.getPropagationPolicy(),
                "orphanDependents and deletionPropagation cannot be both set");
      }
    }
    options.getDryRunList().forEach(value -> errors.at("dryRun").oneOf(value, "All"));
    errors.throwIfAny(StatusErrors.options("DeleteOptions"), "");
  }

  /** An empty UID asks for nothing. */
  public static void checkUid(Kind<?> kind, ObjectMeta stored, String uid) {
    if (!uid.isEmpty() && !uid.equals(stored.getUid())) {
      throw StatusErrors.conflict(
          kind,
          stored.getName(),
          "Precondition failed: UID in precondition: "
              + uid
              + ", UID in object meta: "
              + stored.getUid());
    }
  }

  public static void checkPreconditions(
      Kind<?> kind, ObjectMeta stored, io.hollowmark.k8s.meta.v1.Preconditions wanted) {
    checkUid(kind, stored, wanted.getUid());
    if (wanted.hasResourceVersion()
        && !wanted.getResourceVersion().equals(stored.getResourceVersion())) {
      throw StatusErrors.conflict(
          kind,
          stored.getName(),
          "Precondition failed: ResourceVersion in precondition: "
              + wanted.getResourceVersion()
              + ", ResourceVersion in object meta: "
              + stored.getResourceVersion());
    }
  }

  private static void checkVersion(Resource<?> resource, ObjectMeta stored, String version) {
    if (version.isEmpty() || version.equals("0")) {
      if (resource.has(Option.VERSION_REQUIRED)) {
        throw FieldErrors.one(
            resource.kind(),
            stored.getName(),
            errors ->
                errors
                    .at("metadata.resourceVersion")
                    .invalid(0, "must be specified for an update"));
      }
    } else if (!version.equals(stored.getResourceVersion())) {
      throw StatusErrors.conflict(
          resource.kind(),
          stored.getName(),
          "the object has been modified; please apply your changes to the latest version and try again");
    }
  }

  /** The metadata that was sent, with what only the server may set. */
  private static ObjectMeta kept(ObjectMeta old, ObjectMeta sent) {
    if (sent.equals(old)) {
      return old;
    }
    ObjectMeta.Builder out =
        sent.toBuilder()
            .setResourceVersion(old.getResourceVersion())
            .setGeneration(old.getGeneration())
            .setCreationTimestamp(old.getCreationTimestamp())
            .clearSelfLink();
    if (sent.getUid().isEmpty()) {
      out.setUid(old.getUid());
    }
    if (old.hasDeletionTimestamp()) {
      out.setDeletionTimestamp(old.getDeletionTimestamp());
    }
    if (old.hasDeletionGracePeriodSeconds() && !sent.hasDeletionGracePeriodSeconds()) {
      out.setDeletionGracePeriodSeconds(old.getDeletionGracePeriodSeconds());
    }
    return out.build();
  }

  /** With the one that tells the garbage collector what becomes of the dependents. */
  private static List<String> finalizers(
      Resource<?> resource, List<String> current, DeleteOptions options) {
    String policy =
        options.hasOrphanDependents()
            ? (options.getOrphanDependents() ? "Orphan" : "Background")
            : options.getPropagationPolicy();
    String wanted =
        switch (policy) {
          case "Orphan" -> ORPHAN;
          case "Foreground" -> FOREGROUND;
          case "Background" -> "";
          default ->
              current.contains(FOREGROUND)
                  ? FOREGROUND
                  : current.contains(ORPHAN) || resource.has(Option.ORPHANS) ? ORPHAN : "";
        };
    List<String> out = new ArrayList<>(current);
    out.removeIf(each -> !each.equals(wanted) && (each.equals(ORPHAN) || each.equals(FOREGROUND)));
    if (!wanted.isEmpty() && !out.contains(wanted)) {
      out.add(wanted);
    }
    return out;
  }

  private static long bounded(long graceSeconds) {
    return graceSeconds < 0 ? 1 : Math.min(graceSeconds, LONGEST_GRACE_SECONDS);
  }
}
