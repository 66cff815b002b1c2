package io.hollowmark.controllers;

import com.google.common.base.Suppliers;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.config.Pem;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.controllers.daemonset.DaemonSetController;
import io.hollowmark.controllers.deployment.DeploymentController;
import io.hollowmark.controllers.disruption.DisruptionController;
import io.hollowmark.controllers.endpoints.EndpointSliceController;
import io.hollowmark.controllers.endpoints.EndpointsController;
import io.hollowmark.controllers.garbage.GarbageCollector;
import io.hollowmark.controllers.garbage.NamespaceController;
import io.hollowmark.controllers.garbage.PodCollector;
import io.hollowmark.controllers.garbage.WatchedKinds;
import io.hollowmark.controllers.job.JobController;
import io.hollowmark.controllers.namespace.NamespaceDefaults;
import io.hollowmark.controllers.nodes.NodeLifecycleController;
import io.hollowmark.controllers.nodes.TaintEvictionController;
import io.hollowmark.controllers.queue.CachedParts;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.controllers.queue.Writer;
import io.hollowmark.controllers.replicas.ReplicaController;
import io.hollowmark.controllers.statefulset.StatefulSetController;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.pki.Trust;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The controllers by upstream's names, and how each is wired. */
final class Roster {
  private interface Wiring {
    void wire(Roster roster, Writer writer);
  }

  /**
   * @param component the source of its Events
   */
  private record Member(String name, String alias, String component, Wiring wiring) {
    boolean named(String word) {
      return word.equals(name) || word.equals(alias);
    }
  }

  /** Those that watch every kind come last, so that the others choose what their caches hold. */
  private static final List<Member> MEMBERS =
      List.of(
          new Member(
              "daemonset-controller",
              "daemonset",
              "daemonset-controller",
              (r, writer) -> new DaemonSetController(r.caches, r.queues, writer)),
          new Member(
              "replicaset-controller",
              "replicaset",
              "replicaset-controller",
              (r, writer) -> ReplicaController.replicaSets(r.caches, r.queues, writer)),
          new Member(
              "replicationcontroller-controller",
              "replicationcontroller",
              "replication-controller",
              (r, writer) -> ReplicaController.replicationControllers(r.caches, r.queues, writer)),
          new Member(
              "deployment-controller",
              "deployment",
              "deployment-controller",
              (r, writer) -> new DeploymentController(r.caches, r.queues, writer)),
          new Member(
              "statefulset-controller",
              "statefulset",
              "statefulset-controller",
              (r, writer) -> new StatefulSetController(r.caches, r.queues, writer)),
          new Member(
              "job-controller",
              "job",
              "job-controller",
              (r, writer) -> new JobController(r.caches, r.queues, writer)),
          new Member(
              "endpoints-controller",
              "endpoint",
              "endpoint-controller",
              (r, writer) ->
                  new EndpointsController(
                      r.config.mergeEqualAddresses(), r.caches, r.queues, writer)),
          new Member(
              "endpointslice-controller",
              "endpointslice",
              "endpoint-slice-controller",
              (r, writer) -> new EndpointSliceController(r.caches, r.queues, writer)),
          new Member(
              "disruption-controller",
              "disruption",
              "controllermanager",
              (r, writer) -> new DisruptionController(r.caches, r.queues, writer)),
          new Member(
              "node-lifecycle-controller",
              "nodelifecycle",
              "node-controller",
              (r, writer) ->
                  new NodeLifecycleController(
                      r.config.nodeMonitorGracePeriod(), r.caches, r.queues, writer)),
          new Member(
              "taint-eviction-controller",
              "taint-eviction-controller",
              "taint-eviction-controller",
              (r, writer) -> new TaintEvictionController(r.caches, r.queues, writer)),
          new Member(
              "pod-garbage-collector-controller",
              "podgc",
              "pod-garbage-collector",
              (r, writer) -> new PodCollector(r.caches, r.queues, writer)),
          new Member(
              "serviceaccount-controller",
              "serviceaccount",
              "service-account-controller",
              (r, writer) -> NamespaceDefaults.serviceAccounts(r.caches, r.queues, writer)),
          new Member(
              "root-ca-certificate-publisher-controller",
              "root-ca-cert-publisher",
              "root-ca-cert-publisher",
              (r, writer) ->
                  NamespaceDefaults.rootCertificates(
                      r.rootCertificate(), r.caches, r.queues, writer)),
          new Member(
              "namespace-controller",
              "namespace",
              "namespace-controller",
              (r, writer) -> new NamespaceController(r.caches, r.kinds.get(), r.queues, writer)),
          new Member(
              "garbage-collector-controller",
              "garbagecollector",
              "garbage-collector-controller",
              (r, writer) -> new GarbageCollector(r.caches, r.kinds.get(), r.queues, writer)));

  private final ControllersConfig config;
  private final ApiClient client;
  private final InformerFactory caches;
  private final WorkQueues queues;
  private final Supplier<WatchedKinds> kinds;

  Roster(ControllersConfig config, ApiClient client, InformerFactory caches, WorkQueues queues) {
    this.config = config;
    this.client = client;
    this.caches = caches;
    this.queues = queues;
    this.kinds = Suppliers.memoize(() -> new WatchedKinds(caches));
  }

  static void check(List<String> selection) {
    for (String choice : selection) {
      String word = choice.startsWith("-") ? choice.substring(1) : choice;
      if (!choice.equals("*") && MEMBERS.stream().noneMatch(member -> member.named(word))) {
        throw new BadInput(
            "--controllers: unknown controller \""
                + word
                + "\" "
                + Suggestions.hint(
                    word,
                    MEMBERS.stream()
                        .flatMap(member -> Stream.of(member.name(), member.alias()))
                        .toList()));
      }
    }
  }

  void enlist() {
    check(config.selection());
    caches.add(Kinds.POD, Query.ALL, CachedParts::pod);
    caches.add(Kinds.NODE, Query.ALL, CachedParts::node);
    caches.prefer(Kinds.DEPLOYMENT, CachedParts::deployment);
    caches.prefer(Kinds.REPLICA_SET, CachedParts::replicaSet);
    MEMBERS.stream()
        .filter(this::chosen)
        .forEach(
            member ->
                member
                    .wiring()
                    .wire(
                        this,
                        new Writer(client.limitedTo(config.rate()), caches, member.component())));
  }

  private boolean chosen(Member member) {
    List<String> selection = config.selection();
    return selection.stream()
            .noneMatch(choice -> choice.startsWith("-") && member.named(choice.substring(1)))
        && (selection.contains("*") || selection.stream().anyMatch(member::named));
  }

  private String rootCertificate() {
    Trust trust = config.access().trust();
    return trust == null ? "" : Pem.of(trust);
  }
}
