package io.hollowmark.controllers.garbage;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import io.hollowmark.controllers.queue.Conditions;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.NamespaceStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.kube.object.Kind;
import java.time.Instant;
import java.util.stream.Collectors;

/**
 * What is left in a namespace after an attempt to empty it.
 *
 * @param resources counts the objects by resource and group
 * @param finalizers counts the objects that have each finalizer
 */
record RemainingContent(Multiset<String> resources, Multiset<String> finalizers) {
  static RemainingContent none() {
    return new RemainingContent(TreeMultiset.create(), TreeMultiset.create());
  }

  void add(Kind<?> kind, ObjectMeta object) {
    resources.add(kind.plural() + "." + kind.group());
    finalizers.addAll(object.getFinalizersList());
  }

  /** The namespace, with the conditions that tell its user what it waits for. */
  Namespace shownOn(Namespace namespace, Instant now) {
    Namespace.Builder out = namespace.toBuilder();
    NamespaceStatus.Builder status = out.getStatusBuilder();
    if (resources.isEmpty()) {
      Conditions.set(
          status,
          "NamespaceContentRemaining",
          "False",
          "ContentRemoved",
          "All content successfully removed",
          now);
    } else {
      Conditions.set(
          status,
          "NamespaceContentRemaining",
          "True",
          "SomeResourcesRemain",
          "Some resources are remaining: " + list(resources, "has"),
          now);
    }
    if (finalizers.isEmpty()) {
      Conditions.set(
          status,
          "NamespaceFinalizersRemaining",
          "False",
          "ContentHasNoFinalizers",
          "All content-preserving finalizers finished",
          now);
    } else {
      Conditions.set(
          status,
          "NamespaceFinalizersRemaining",
          "True",
          "SomeFinalizersRemain",
          "Some content in the namespace has finalizers remaining: " + list(finalizers, "in"),
          now);
    }
    return out.build();
  }

  private static String list(Multiset<String> counts, String word) {
    return counts.entrySet().stream()
        .map(each -> each.getElement() + " " + word + " " + each.getCount() + " resource instances")
        .collect(Collectors.joining(", "));
  }
}
