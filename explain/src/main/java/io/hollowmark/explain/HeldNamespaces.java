package io.hollowmark.explain;

import static java.util.stream.Collectors.joining;

import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.NamespaceCondition;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.kube.time.Times;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A deleted namespace does not go away. */
final class HeldNamespaces {
  private HeldNamespaces() {}

  static List<Finding> find(IndexedSnapshot cluster, Predicate<Ref> chosen) {
    return cluster.snapshot().all(Kinds.NAMESPACE).stream()
        .filter(each -> each.getMetadata().hasDeletionTimestamp())
        .flatMap(each -> find(each, cluster, chosen).stream())
        .toList();
  }

  private static Optional<Finding> find(
      Namespace namespace, IndexedSnapshot cluster, Predicate<Ref> chosen) {
    Ref ref = Ref.of(Kinds.NAMESPACE, namespace.getMetadata());
    Instant deleted = Times.instant(namespace.getMetadata().getDeletionTimestamp());
    // A namespace also counts as being in itself. Its controller waits before it starts, and then
    // for the pods.
    if (!(chosen.test(ref) || chosen.test(new Ref(ref.kind(), ref.name(), ref.name())))
        || !cluster.overdue(deleted.plusSeconds(5))
        || cluster.in(Kinds.POD, ref.name()).stream()
            .anyMatch(
                pod ->
                    Pods.terminating(pod)
                        && !Pods.finished(pod)
                        && !cluster.overdue(
                            Times.instant(pod.getMetadata().getDeletionTimestamp())))) {
      return Optional.empty();
    }
    List<NamespaceCondition> conditions =
        namespace.getStatus().getConditionsList().stream()
            .filter(each -> each.getStatus().equals("True"))
            .toList();
    List<String> evidence =
        new ArrayList<>(
            conditions.stream()
                .map(each -> "Condition " + each.getType() + ": " + each.getMessage())
                .toList());
    List<String> own =
        Stream.concat(
                namespace.getMetadata().getFinalizersList().stream(),
                namespace.getSpec().getFinalizersList().stream()
                    .filter(name -> !name.equals("kubernetes")))
            .toList();
    if (!own.isEmpty()) {
      evidence.add("It has the finalizers " + String.join(", ", own) + ".");
    }
    boolean finalizers =
        !own.isEmpty()
            || conditions.stream()
                .anyMatch(each -> each.getType().equals("NamespaceFinalizersRemaining"));
    boolean discovery =
        conditions.stream()
            .anyMatch(each -> each.getType().equals("NamespaceDeletionDiscoveryFailure"));
    if (!finalizers
        && conditions.stream().noneMatch(each -> each.getType().endsWith("Failure"))
        && cluster.since(deleted).compareTo(Slow.DEADLINE) < 0) {
      return Optional.empty();
    }
    return Optional.of(
        new Cause(
                "namespace-held",
                "It was deleted "
                    + Humanize.age(cluster.since(deleted))
                    + " ago."
                    + evidence.stream().map(line -> "\n" + line).collect(joining()),
                discovery
                    ? "Get the API that the condition names answering again, or delete its APIService if it was left behind."
                    : finalizers
                        ? StuckTerminating.FINALIZER_ADVICE
                        : "Look at what is left in it, and read kube-controller-manager's log.")
            .of(ref, 0));
  }
}
