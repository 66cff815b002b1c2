package io.hollowmark.explain;

import com.google.common.collect.ImmutableSet;
import com.google.protobuf.Message;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.explain.workload.RolloutStatus;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.BadField;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.yaml.Value;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The objects of some manifests that bear on whether pods fit. They may be written for a newer
 * Kubernetes.
 */
public final class ProposedChange {
  private static final List<Kind<?>> POLICIES =
      List.of(Kinds.RESOURCE_QUOTA, Kinds.LIMIT_RANGE, Kinds.RUNTIME_CLASS, Kinds.PRIORITY_CLASS);

  /**
   * Where one of these is unknown it is indented wrongly, and skipping it would change the answer.
   */
  private static final Set<String> SCHEDULING_KEYS =
      ImmutableSet.of(
          "resources",
          "requests",
          "limits",
          "cpu",
          "memory",
          "containers",
          "initContainers",
          "ports",
          "hostPort",
          "hostNetwork",
          "nodeSelector",
          "affinity",
          "tolerations",
          "priorityClassName",
          "runtimeClassName",
          "replicas",
          "template",
          "spec",
          "strategy",
          "updateStrategy",
          "rollingUpdate",
          "maxSurge",
          "maxUnavailable");

  private final String defaultNamespace;
  private final Map<Ref, Message> objects = new LinkedHashMap<>();
  private final Set<String> skippedFields = new LinkedHashSet<>();

  /**
   * @param defaultNamespace for objects that name none
   */
  public ProposedChange(String defaultNamespace) {
    this.defaultNamespace = defaultNamespace;
  }

  /** Reads one manifest, if its kind matters. A later one of the same name takes its place. */
  public void add(Kind<?> kind, Value manifest) {
    if (!RolloutStatus.KINDS.contains(kind)
        && !POLICIES.contains(kind)
        && !kind.equals(Kinds.POD)
        && !kind.equals(Kinds.CRON_JOB)) {
      return;
    }
    Message object =
        manifest.message(kind.prototype().newBuilderForType(), new FromJson(this::unknownKey));
    if (kind.namespaced() && ObjectMetas.of(object).getNamespace().isEmpty()) {
      object = ObjectMetas.edit(object, meta -> meta.setNamespace(defaultNamespace));
    }
    objects.put(Ref.of(kind, ObjectMetas.of(object)), object);
  }

  public Set<Ref> refs() {
    return Collections.unmodifiableSet(objects.keySet());
  }

  Map<Ref, Message> objects() {
    return Collections.unmodifiableMap(objects);
  }

  List<String> notes() {
    return skippedFields.isEmpty()
        ? List.of()
        : List.of(
            "Fields that Kubernetes 1.34 lacks were skipped: "
                + Humanize.some(skippedFields)
                + ".");
  }

  private void unknownKey(FieldPath path, Set<String> valid) {
    String key = path.step().toString();
    if (SCHEDULING_KEYS.contains(key) || Suggestions.misspelt(key, valid).isPresent()) {
      throw new BadField(path, "unknown key " + Suggestions.hint(key, valid));
    }
    skippedFields.add(path.toString());
  }
}
