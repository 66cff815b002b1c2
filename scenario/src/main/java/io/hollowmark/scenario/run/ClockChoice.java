package io.hollowmark.scenario.run;

import static java.util.Objects.requireNonNullElse;

import io.hollowmark.cluster.ClusterPlan;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.node.identity.NodeIdentity;
import io.hollowmark.scenario.file.Action;
import io.hollowmark.scenario.file.Scenario;
import io.hollowmark.scenario.file.Step;
import io.hollowmark.scenario.file.Timing.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides whether a run takes simulated time or the machine's. */
final class ClockChoice {
  private ClockChoice() {}

  /** The flag, else the scenario's key, else simulated if nothing stands in the way. */
  static Clock of(Scenario scenario, ClusterPlan plan, @Nullable Clock flag) {
    Clock asked = flag != null ? flag : scenario.timing().clock();
    Optional<String> obstacle = obstacle(scenario, plan);
    if (asked == Clock.SIMULATED && obstacle.isPresent()) {
      throw new BadInput(
          "the clock cannot be simulated, because " + obstacle.get() + "; use --clock real");
    }
    return requireNonNullElse(asked, obstacle.isPresent() ? Clock.REAL : Clock.SIMULATED);
  }

  private static Optional<String> obstacle(Scenario scenario, ClusterPlan plan) {
    if (!plan.inProcess()) {
      return Optional.of(
          (plan.controlPlane() == ClusterPlan.ControlPlane.EMBEDDED
                  ? "the scheduler"
                  : "the control plane")
              + " runs outside this process");
    }
    if (plan.nodes().identity() instanceof NodeIdentity.Bootstrapped) {
      return Optional.of("the nodes request their certificates from another server");
    }
    if (scenario.objectivesDecide() && scenario.allSteps().anyMatch(ClockChoice::delaysRequests)) {
      return Optional.of(
          "the scenario holds delayed requests against the objectives for API latency, which a simulation does not measure");
    }

    Optional<String> webhook =
        scenario
            .allSteps()
            .filter(ClockChoice::callsWebhook)
            .findFirst()
            .map(
                step ->
                    "the step at "
                        + step.location()
                        + " configures a webhook with a URL, which is called for real");
    if (webhook.isPresent()) {
      return webhook;
    }
    return scenario
        .allSteps()
        .filter(
            step ->
                step.action() instanceof Action.AssertMetric check && isApiLatency(check.metric()))
        .findFirst()
        .map(
            step ->
                "the step at "
                    + step.location()
                    + " asserts on the latency of API requests, which a simulation does not measure");
  }

  private static boolean delaysRequests(Step step) {
    return step.action() instanceof Action.SetFaults set
        && set.faults().stream().anyMatch(fault -> !fault.delay().isZero());
  }

  private static boolean callsWebhook(Step step) {
    return (step.action() instanceof Action.Apply apply && apply.copies().hasWebhookUrl())
        || (step.action() instanceof Action.Patch patch
            && patch.targets().kind().endsWith("WebhookConfiguration")
            && patch.body().toString().contains("https://"));
  }

  private static boolean isApiLatency(String metric) {
    return (metric.startsWith("api.") || metric.startsWith("client.")) && metric.endsWith("Millis");
  }
}
