package io.hollowmark.explain;

import static java.util.Comparator.comparing;

import com.google.common.collect.Streams;
import com.google.protobuf.Message;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.wire.ToJson;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The API server refuses the workload's pods. */
final class CreationRefused {
  static final String CAUSE = "creation-refused";
  private static final String NO_CLASS = "no PriorityClass with name";
  private static final AdviceTable ADVICE =
      new AdviceTable()
          .when(
              "serviceaccount \"([^\"]+)\" not found",
              "Create the ServiceAccount $1, or correct serviceAccountName.")
          .when(
              NO_CLASS + " (\\S+)",
              "Create the PriorityClass $1, or take priorityClassName out of the template.")
          .when(
              "RuntimeClass \"([^\"]+)\" not found",
              "Create the RuntimeClass $1, or correct runtimeClassName.");

  private final IndexedSnapshot cluster;
  private final PolicyRefusal policies;
  private final Map<String, String> classesElsewhere;

  CreationRefused(IndexedSnapshot cluster, Map<String, String> classesElsewhere) {
    this.cluster = cluster;
    policies = new PolicyRefusal(cluster);
    this.classesElsewhere = classesElsewhere;
  }

  Optional<Finding> find(Workload workload) {
    Message object = workload.object();
    if (object == null || workload.behind() == 0) {
      return Optional.empty();
    }
    String className = workload.template().getPriorityClassName();
    boolean classExists = cluster.snapshot().find(Kinds.PRIORITY_CLASS, "", className).isPresent();
    boolean classAbsent =
        !className.isEmpty()
            && !className.startsWith("system-")
            && cluster.snapshot().has(Kinds.PRIORITY_CLASS)
            && !classExists;
    Optional<String> refusal =
        refusal(workload, object).filter(text -> !(classExists && text.contains(NO_CLASS)));
    if (!classAbsent && refusal.isEmpty()) {
      return Optional.empty();
    }
    if (!classAbsent) {
      String said = refusal.orElseThrow();
      return policies
          .explain(said, workload, new Cause(CAUSE, said, ADVICE.first(said)))
          .map(cause -> cause.of(workload.ref(), workload.behind()));
    }
    String holder = classesElsewhere.get(className);
    String evidence =
        "The template names the PriorityClass "
            + className
            + (holder == null
                ? ", which does not exist."
                : ", which is stored on the partition " + holder + " and not on this one.")
            + refusal.map(text -> "\n" + text).orElse("");
    String advice =
        "Create the PriorityClass "
            + className
            + (holder == null
                ? ", or take priorityClassName out of the template."
                : " on every partition whose pods name it: the proxy sends an object without a namespace to one partition only.");
    return Optional.of(new Cause(CAUSE, evidence, advice).of(workload.ref(), workload.behind()));
  }

  /**
   * The API server's refusal, from a FailedCreate condition or else from an Event that is newer
   * than the newest pod.
   */
  private Optional<String> refusal(Workload workload, Message object) {
    Optional<String> condition =
        Streams.stream(ToJson.message(object).at("/status/conditions"))
            .filter(
                each ->
                    each.path("reason").asText().equals("FailedCreate")
                        && each.path("status").asText().equals("True"))
            .map(
                each ->
                    "Condition "
                        + each.path("type").asText()
                        + ": "
                        + each.path("message").asText())
            .findFirst();
    Instant lastPod =
        workload.pods().stream()
            .map(IndexedSnapshot::createdAt)
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    Stream<Event> events =
        Stream.concat(
            cluster.warning(workload.ref(), ObjectMetas.of(object), "FailedCreate").stream(),
            cluster.replicaSets(workload.ref()).stream()
                .flatMap(
                    set ->
                        cluster
                            .warning(
                                Ref.of(Kinds.REPLICA_SET, set.getMetadata()),
                                set.getMetadata(),
                                "FailedCreate")
                            .stream()));
    return condition.or(
        () ->
            events
                .filter(event -> !Snapshot.timeOf(event).isBefore(lastPod))
                .max(comparing(Snapshot::timeOf))
                .map(IndexedSnapshot::quote));
  }
}
