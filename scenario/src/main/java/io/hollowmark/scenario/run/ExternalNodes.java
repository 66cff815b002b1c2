package io.hollowmark.scenario.run;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Informer;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.cluster.ClusterLayout;
import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.k8s.core.v1.Node;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.HollowLabels;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.Nodes;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.CannotRun;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.scenario.file.Action;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.steps.ProgressListener;
import java.time.Duration;

/** The nodes of a run that shards in other processes provide. */
final class ExternalNodes {
  private static final Duration PATIENCE = Duration.ofMinutes(5);
  private static final Duration POLL = Duration.ofSeconds(1);

  private ExternalNodes() {}

  /** Refuses a scenario that needs a hold on the nodes. */
  static void check(Scenario scenario, ClusterPlan plan) {
    if (plan.given() == null) {
      throw new BadInput(
          "--external-nodes needs --kubeconfig: the shards must be able to reach the cluster");
    }
    scenario
        .allSteps()
        .filter(step -> step.action() instanceof Action.ChangeNodes)
        .findFirst()
        .ifPresent(
            step -> {
              throw new BadInput(
                  step.location()
                      + ": the step "
                      + step.name()
                      + " adds or stops nodes, which --external-nodes leaves to the shards");
            });
    ClusterLayout layout = scenario.layout();
    if (!layout.autoscaling().isEmpty()
        || !layout.behaviours().isEmpty()
        || layout.sharedPodIp()
        || layout.faults()) {
      throw new BadInput(
          "--external-nodes: the scenario's autoscale, faults, pods and sharedPodIp cannot reach the shards; use annotations and the shards' own flags");
    }
  }

  /** Blocks until so many hollow nodes are Ready, or their number has not grown for five report. */
  static ShardWatch await(ApiClient client, int count, ProgressListener progress) {
    progress.say("Waiting for " + Humanize.count(count, "node") + " from shards");
    Loop loop = client.loop();
    InformerFactory informers = new InformerFactory(client, RandomStreams.of(0));
    Informer<Node> nodes =
        informers.add(
            Kinds.NODE,
            Query.ALL.withLabels(HollowLabels.NODE + "=true"),
            InformerFactory::withoutManagedFields);
    try {
      loop.await(informers::start);
      long most = -1;
      for (long grew = loop.nanos(); most < count; ) {
        long ready =
            loop.await(() -> succeededFuture(nodes.all().stream().filter(Nodes::ready).count()));
        progress.advance("nodes", ready, count);
        grew = ready > most ? loop.nanos() : grew;
        most = Math.max(most, ready);
        if (loop.nanos() - grew > PATIENCE.toNanos()) {
          throw new CannotRun(
              "only "
                  + ready
                  + " of "
                  + count
                  + " hollow nodes are Ready; start the shards with hollow nodes --shard I/N");
        }
        if (most < count) {
          loop.await(() -> loop.sleep(POLL));
        }
      }
    } finally {
      loop.run(informers::stop);
    }
    return ShardWatch.start(client);
  }
}
