package io.hollowmark.conformance.controllers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.hollowmark.apiserver.ApiServer;
import io.hollowmark.apiserver.request.Listening;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.config.ClusterAccess;
import io.hollowmark.client.config.PrivateFiles;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.cluster.Cluster;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.object.Pods;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.FleetOptions;
import io.hollowmark.node.NodePool;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.pki.CertificateAuthority;
import io.hollowmark.testkit.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KilledControllersTest {
  private static final int PODS = 24;
  private static final int BUDGET = 4;

  @TempDir Path folder;

  private final AtomicInteger created = new AtomicInteger();
  private final Set<String> breaches = ConcurrentHashMap.newKeySet();
  private volatile boolean rolling;

  @Test
  void rolloutMakesNoExtraPodAndKeepsItsBudgetThroughThreeKills() {
    try (Teardown teardown = new Teardown()) {
      Environment environment = teardown.add(new RealEnvironment());
      CertificateAuthority authority = CertificateAuthority.create();
      ClusterAccess access =
          teardown
              .add(
                  ApiServer.start(environment, new ApiServer.Config(Listening.LOOPBACK, authority)))
              .admin();
      PrivateFiles.writeKubeconfig(folder.resolve("k"), access);
      teardown
          .add(
              Cluster.start(
                  environment,
                  new ClusterPlan(
                      ClusterPlan.ControlPlane.GIVEN,
                      access,
                      List.of(),
                      ClusterPlan.SchedulerChoice.HOLLOW,
                      ClusterPlan.UNTHROTTLED,
                      ClusterPlan.UNTHROTTLED,
                      FleetOptions.DEFAULT,
                      true,
                      1)))
          .startNodes(List.of(NodePool.of(PODS)));
      ApiClient client = ApiClient.connect(environment, access, "test");
      InformerFactory caches = new InformerFactory(client, new SplittableRandom(1));
      Informer<Pod> pods = caches.of(Kinds.POD);
      pods.listen((before, after) -> check(before, pods.all()));
      client.loop().await(caches::start);
      Workbench cluster = new Workbench(client);
      cluster.workload(
          Kinds.DAEMON_SET,
          "agent",
          "updateStrategy: {rollingUpdate: {maxUnavailable: " + BUDGET + "}}");
      cluster.workload(
          Kinds.DEPLOYMENT,
          "web",
          "replicas: "
              + PODS
              + ", strategy: {rollingUpdate: {maxUnavailable: "
              + BUDGET
              + ", maxSurge: 2}}");

      runControllersUntil(cluster, () -> created.get() >= PODS / 2);
      runControllersUntil(
          cluster,
          () -> {
            if (!rolling
                && client
                        .loop()
                        .await(
                            () ->
                                Future.succeededFuture(
                                    pods.all().stream().filter(Pods::ready).count()))
                    == 2 * PODS) {
              rolling = true;
              cluster.newTemplate(Kinds.DAEMON_SET, "agent", 2);
              cluster.newTemplate(Kinds.DEPLOYMENT, "web", 2);
            }
            return created.get() >= 2 * PODS + 7;
          });
      runControllersUntil(cluster, () -> created.get() >= 3 * PODS);
      runControllersUntil(
          cluster,
          () ->
              cluster.all(Kinds.POD).stream()
                      .allMatch(
                          pod ->
                              Pods.ready(pod) && pod.getMetadata().containsAnnotations("version"))
                  && cluster.all(Kinds.POD).size() == 2 * PODS);

      assertThat(breaches).isEmpty();
      assertThat(created).hasValue(4 * PODS);
    }
  }

  /** Then kills them, and removes their Lease so that the next need not wait for it to lapse. */
  private void runControllersUntil(Workbench cluster, Callable<Boolean> moment) {
    try (Program controllers =
        Program.start(Program.hollow(), "controllers", "--kubeconfig", folder.resolve("k"))) {
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofMillis(20))
          .failFast(() -> !controllers.handle().isAlive())
          .until(moment);
    }
    cluster.delete(Kinds.LEASE, ObjectMetas.named("kube-system", "kube-controller-manager"));
  }

  private void check(Pod before, Collection<Pod> all) {
    created.addAndGet(before == null ? 1 : 0);
    for (String app : List.of("agent", "web")) {
      List<Pod> alive =
          all.stream()
              .filter(
                  pod ->
                      pod.getMetadata().getLabelsOrThrow("app").equals(app)
                          && !Pods.terminating(pod))
              .toList();
      if (alive.size() > PODS + (app.equals("web") ? 2 : 0)) {
        breaches.add(app + " had " + alive.size() + " pods");
      }
      if (rolling && alive.stream().filter(Pods::ready).count() < PODS - BUDGET) {
        breaches.add(app + " had too few Ready pods");
      }
    }
  }
}
