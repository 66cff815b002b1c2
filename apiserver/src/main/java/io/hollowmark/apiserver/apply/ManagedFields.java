package io.hollowmark.apiserver.apply;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.hollowmark.k8s.meta.v1.FieldsV1;
import io.hollowmark.k8s.meta.v1.ManagedFieldsEntry;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.ToJson;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An object's {@code managedFields}: who owns which paths. */
final class ManagedFields {
  static final String APPLY = "Apply";
  static final String UPDATE = "Update";

  /** One who applies is the same in every version of the API, so has none here. */
  record Id(String name, String operation, String apiVersion, String subresource) {
    Id {
      apiVersion = operation.equals(APPLY) ? "" : apiVersion;
    }

    @Override
    public String toString() {
      return "\""
          + name
          + "\""
          + (subresource.isEmpty() ? "" : " with subresource \"" + subresource + "\"")
          + (apiVersion.isEmpty() ? "" : " using " + apiVersion);
    }
  }

  private record FieldSet(ManagedFieldsEntry entry, Set<ManagedPath> paths) {}

  private final Map<Id, FieldSet> shares = new LinkedHashMap<>();

  /** Empty if the entries cannot be read. */
  static Optional<ManagedFields> decode(List<ManagedFieldsEntry> entries) {
    ManagedFields managers = new ManagedFields();
    for (ManagedFieldsEntry entry : entries) {
      if (!ImmutableSet.of(APPLY, UPDATE).contains(entry.getOperation())
          || !entry.getFieldsType().equals("FieldsV1")) {
        return Optional.empty();
      }
      managers.shares.put(
          new Id(
              entry.getManager(),
              entry.getOperation(),
              entry.getApiVersion(),
              entry.getSubresource()),
          new FieldSet(entry, ManagedPath.decode(ToJson.message(entry.getFieldsV1()))));
    }
    return Optional.of(managers);
  }

  /** In upstream's order. Whoever owns nothing is left out. */
  List<ManagedFieldsEntry> encode() {
    return shares.values().stream()
        .filter(share -> !share.paths.isEmpty())
        .map(
            share ->
                share.entry.toBuilder()
                    .setFieldsV1(
                        (FieldsV1)
                            FromJson.LENIENT.read(
                                FieldsV1.newBuilder(),
                                ManagedPath.encode(share.paths),
                                FieldPath.ROOT))
                    .build())
        .sorted(
            Comparator.comparing(ManagedFieldsEntry::getOperation)
                .thenComparingLong(entry -> entry.getTime().getSeconds())
                .thenComparing(ManagedFieldsEntry::getManager)
                .thenComparing(ManagedFieldsEntry::getSubresource))
        .toList();
  }

  boolean isEmpty() {
    return shares.isEmpty();
  }

  boolean anyOwns(ManagedPath path) {
    return shares.values().stream().anyMatch(share -> share.paths.contains(path));
  }

  Set<ManagedPath> of(Id id) {
    return shares.containsKey(id) ? shares.get(id).paths : Set.of();
  }

  Map<Id, Set<ManagedPath>> others(Id id) {
    return Maps.transformValues(
        Maps.filterKeys(shares, other -> !id.equals(other)), FieldSet::paths);
  }

  /** Without a time, the manager keeps the one it has, if any. */
  void set(Id id, String apiVersion, Set<ManagedPath> paths, @Nullable Instant now) {
    FieldSet earlier = shares.get(id);
    ManagedFieldsEntry.Builder entry =
        (earlier == null ? ManagedFieldsEntry.newBuilder() : earlier.entry.toBuilder())
            .setManager(id.name)
            .setOperation(id.operation)
            .setApiVersion(apiVersion)
            .setSubresource(id.subresource)
            .setFieldsType("FieldsV1");
    if (now != null) {
      entry.setTime(Times.of(now));
    }
    shares.put(id, new FieldSet(entry.build(), new LinkedHashSet<>(paths)));
  }

  /** Takes paths away from everyone. */
  void release(Set<ManagedPath> paths) {
    shares.values().forEach(share -> share.paths.removeAll(paths));
  }
}
