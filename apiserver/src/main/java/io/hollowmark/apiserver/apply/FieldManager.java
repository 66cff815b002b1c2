package io.hollowmark.apiserver.apply;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.resource.ObjectFields;
import io.hollowmark.apiserver.resource.Option;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.apiserver.schema.TypeSchemas;
import io.hollowmark.k8s.meta.v1.ManagedFieldsEntry;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.k8s.meta.v1.StatusDetails;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.Json;
import io.hollowmark.kube.wire.ToJson;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies configurations, and records who wrote what. Pure functions.
 *
 * <p>The record would double a pod's size and cost, so it is kept only for objects whose creator
 * names a {@code fieldManager}, as kubectl and helm do, and for others from their first apply on.
 */
public record FieldManager<T extends Message>(
    Resource<T> resource, String manager, String subresource, Instant now) {
  private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
  private static final List<String> UNOWNED_METADATA =
      List.of(
          "creationTimestamp",
          "generation",
          "managedFields",
          "name",
          "namespace",
          "resourceVersion",
          "selfLink",
          "uid");
  private static final ManagedPath METADATA = ManagedPath.ROOT.child("f:metadata");

  /** Whether a write to this object must be recorded. */
  public static boolean tracked(Message object) {
    return ObjectMetas.of(object).getManagedFieldsCount() > 0;
  }

  /** Whether any manager owns the field at this path of keys. */
  public static boolean owned(Message object, List<String> keys) {
    return stored(object).anyOwns(new ManagedPath(keys.stream().map("f:"::concat).toList()));
  }

  /** The object without the times of its record, which alone are no reason to write it. */
  public static <T extends Message> T untimed(T object) {
    return tracked(object)
        ? ObjectMetas.edit(
            object,
            metadata ->
                metadata
                    .getManagedFieldsBuilderList()
                    .forEach(ManagedFieldsEntry.Builder::clearTime))
        : object;
  }

  /** Gives the manager what a create, an update or a patch changed. */
  public T recorded(@Nullable T before, T after) {
    List<ManagedFieldsEntry> sent =
        subresource.isEmpty() ? ObjectMetas.of(after).getManagedFieldsList() : List.of();
    // One empty entry is how a client asks for the record to be dropped.
    if (before != null && sent.equals(List.of(ManagedFieldsEntry.getDefaultInstance()))) {
      return with(after, new ManagedFields());
    }
    ManagedFields managers =
        ManagedFields.decode(sent)
            .filter(given -> !given.isEmpty())
            .orElseGet(() -> stored(before));
    MergeSchema mergeSchema = mergeSchema();
    Map<ManagedPath, JsonNode> was = paths(mergeSchema, before);
    Map<ManagedPath, JsonNode> is = paths(mergeSchema, after);
    Set<ManagedPath> changed = changed(was, is);
    ManagedFields.Id id =
        new ManagedFields.Id(manager, ManagedFields.UPDATE, apiVersion(), subresource);
    managers.release(changed);
    changed.retainAll(is.keySet());
    if (!changed.isEmpty()) {
      managers.set(id, apiVersion(), Sets.union(managers.of(id), changed), now);
    }
    return with(after, managers);
  }

  /**
   * Lays a configuration over an object, and removes what the manager's previous one set and nobody
   * wants any more.
   *
   * @param decode turns the merged tree into an object
   */
  public T applied(
      @Nullable T live, ObjectNode configuration, boolean force, Function<JsonNode, T> decode) {
    if (!configuration.path("metadata").path("managedFields").isEmpty()) {
      throw new BadInput("metadata.managedFields must be nil");
    }
    MergeSchema mergeSchema = mergeSchema();
    Map<ManagedPath, JsonNode> was = paths(mergeSchema, live);
    ManagedFields managers = stored(live);
    if (live != null && managers.isEmpty()) {
      managers.set(
          new ManagedFields.Id("before-first-apply", ManagedFields.UPDATE, apiVersion(), ""),
          apiVersion(),
          changed(paths(mergeSchema, null), was),
          now);
    }
    ManagedFields.Id id = new ManagedFields.Id(manager, ManagedFields.APPLY, "", subresource);
    Set<ManagedPath> claimed = mergeSchema.claimed(ownable(configuration));
    claimed.remove(METADATA);
    Set<ManagedPath> abandoned = enclosing(managers.of(id).stream());
    abandoned.removeAll(
        enclosing(
            Stream.concat(
                claimed.stream(), managers.others(id).values().stream().flatMap(Set::stream))));
    abandoned.remove(METADATA);
    JsonNode tree = live == null ? Json.object() : ToJson.object(resource.kind(), live);
    JsonNode merged =
        mergeSchema.without(mergeSchema.merge(tree, configuration), ManagedPath.ROOT, abandoned);
    T after = decode.apply(merged);

    Set<ManagedPath> changed = changed(was, paths(mergeSchema, after));
    String lastApplied =
        live == null || !manager.equals("kubectl")
            ? ""
            : ObjectMetas.of(live).getAnnotationsOrDefault(LAST_APPLIED, "");
    if (!force) {
      refuseConflicts(
          managers.others(id),
          Sets.difference(
              Sets.intersection(changed, claimed),
              stillAsApplied(mergeSchema, lastApplied, was, decode)));
    }
    managers.release(changed);
    managers.set(id, apiVersion(), claimed, merged.equals(tree) ? null : now);
    return with(
        lastApplied.isEmpty()
            ? after
            : ObjectMetas.edit(
                after,
                metadata ->
                    metadata.putAnnotations(LAST_APPLIED, forClientSideApply(configuration))),
        managers);
  }

  /**
   * kubectl may take over what its own client-side apply set, unless someone has changed it since.
   */
  private Set<ManagedPath> stillAsApplied(
      MergeSchema mergeSchema,
      String lastApplied,
      Map<ManagedPath, JsonNode> live,
      Function<JsonNode, T> decode) {
    try {
      return lastApplied.isEmpty()
          ? Set.of()
          : Maps.difference(paths(mergeSchema, decode.apply(Json.parse(lastApplied))), live)
              .entriesInCommon()
              .keySet();
    } catch (BadInput unreadable) {
      return Set.of();
    }
  }

  private static String forClientSideApply(ObjectNode configuration) {
    ObjectNode copy = configuration.deepCopy();
    if (copy.path("metadata").path("annotations") instanceof ObjectNode annotations) {
      annotations.remove(LAST_APPLIED);
    }
    return copy + "\n";
  }

  private static void refuseConflicts(
      Map<ManagedFields.Id, Set<ManagedPath>> others, Set<ManagedPath> contested) {
    List<StatusCause> causes = new ArrayList<>();
    others.forEach(
        (other, owned) ->
            Sets.intersection(contested, owned).stream()
                .sorted()
                .forEach(
                    path ->
                        causes.add(
                            StatusCause.newBuilder()
                                .setReason("FieldManagerConflict")
                                .setMessage("conflict with " + other)
                                .setField(path.toString())
                                .build())));
    if (!causes.isEmpty()) {
      String message =
          "Apply failed with "
              + causes.size()
              + (causes.size() == 1 ? " conflict: " : " conflicts: ")
              + causes.stream()
                  .map(cause -> cause.getMessage() + ": " + cause.getField())
                  .collect(joining("\n"));
      throw StatusErrors.about(
          409, "Conflict", message, StatusDetails.newBuilder().addAllCauses(causes));
    }
  }

  private Map<ManagedPath, JsonNode> paths(MergeSchema mergeSchema, @Nullable T object) {
    Map<ManagedPath, JsonNode> paths =
        mergeSchema.paths(
            ownable(
                (ObjectNode)
                    ToJson.message(
                        object == null
                            ? resource.kind().prototype()
                            : ObjectMetas.edit(object, ObjectMeta.Builder::clearManagedFields))));
    paths.remove(METADATA);
    return paths;
  }

  /** Without the parts that have no owner, and those that this write cannot change. */
  private ObjectNode ownable(ObjectNode object) {
    ObjectNode out =
        Json.object().<ObjectNode>setAll(object).without(List.of("apiVersion", "kind"));
    if (out.get("metadata") instanceof ObjectNode metadata) {
      out.set("metadata", Json.object().<ObjectNode>setAll(metadata).without(UNOWNED_METADATA));
    }
    return subresource.equals("status")
        ? (resource.custom()
            ? out.retain(ObjectFields.STATUS)
            : out.retain("metadata", ObjectFields.STATUS))
        : resource.has(Option.STATUS) && !subresource.equals("approval")
            ? out.without(ObjectFields.STATUS)
            : out;
  }

  /** The paths that were added, altered or removed. */
  private static Set<ManagedPath> changed(
      Map<ManagedPath, JsonNode> was, Map<ManagedPath, JsonNode> is) {
    return Sets.union(was.keySet(), is.keySet()).stream()
        .filter(path -> !Objects.equals(was.get(path), is.get(path)))
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private static Set<ManagedPath> enclosing(Stream<ManagedPath> paths) {
    return paths
        .flatMap(ManagedPath::withEnclosingFields)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private static ManagedFields stored(@Nullable Message object) {
    return object == null
        ? new ManagedFields()
        : ManagedFields.decode(ObjectMetas.of(object).getManagedFieldsList())
            .orElseGet(ManagedFields::new);
  }

  private T with(T object, ManagedFields managers) {
    return ObjectMetas.edit(
        object, metadata -> metadata.clearManagedFields().addAllManagedFields(managers.encode()));
  }

  private MergeSchema mergeSchema() {
    return new MergeSchema(TypeSchemas.of(resource.kind(), resource.schema()));
  }

  private String apiVersion() {
    return resource.kind().apiVersion();
  }
}
