package io.hollowmark.explain;

import com.google.common.base.Ascii;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import io.hollowmark.explain.snapshot.Snapshot;
import io.hollowmark.explain.workload.Humanize;
import io.hollowmark.explain.workload.Ref;
import io.hollowmark.k8s.admissionregistration.v1.WebhookClientConfig;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.discovery.v1.EndpointSlice;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the configuration behind a webhook's name, and why the webhook does not answer. */
final class Webhooks {
  private static final String DOWN = "webhook-down";

  private record Webhook(Kind<?> kind, String configuration, WebhookClientConfig client) {
    String title() {
      return kind.name() + " " + configuration;
    }
  }

  private final IndexedSnapshot cluster;
  private final ListMultimap<String, Webhook> byName = ArrayListMultimap.create();
  private final Multiset<Ref> readyEndpoints = LinkedHashMultiset.create();

  Webhooks(IndexedSnapshot cluster) {
    this.cluster = cluster;
    Snapshot snapshot = cluster.snapshot();
    snapshot
        .all(Kinds.MUTATING_WEBHOOK_CONFIGURATION)
        .forEach(
            each ->
                each.getWebhooksList()
                    .forEach(
                        hook ->
                            byName.put(
                                hook.getName(),
                                new Webhook(
                                    Kinds.MUTATING_WEBHOOK_CONFIGURATION,
                                    each.getMetadata().getName(),
                                    hook.getClientConfig()))));
    snapshot
        .all(Kinds.VALIDATING_WEBHOOK_CONFIGURATION)
        .forEach(
            each ->
                each.getWebhooksList()
                    .forEach(
                        hook ->
                            byName.put(
                                hook.getName(),
                                new Webhook(
                                    Kinds.VALIDATING_WEBHOOK_CONFIGURATION,
                                    each.getMetadata().getName(),
                                    hook.getClientConfig()))));
    for (EndpointSlice slice : snapshot.all(Kinds.ENDPOINT_SLICE)) {
      readyEndpoints.add(
          new Ref(
              Kinds.SERVICE.name(),
              slice.getMetadata().getNamespace(),
              slice.getMetadata().getLabelsOrDefault("kubernetes.io/service-name", "")),
          (int)
              slice.getEndpointsList().stream()
                  .filter(
                      each -> !each.getConditions().hasReady() || each.getConditions().getReady())
                  .count());
    }
  }

  Cause denied(String name) {
    return new Cause(
        PolicyRefusal.DENIED,
        "The webhook "
            + name
            + named(name).stream().findFirst().map(hook -> " of the " + hook.title()).orElse("")
            + " denies its pods.",
        "Change the template as the webhook "
            + name
            + " demands, or have its namespaceSelector or objectSelector leave these pods out.");
  }

  /** Empty if the webhook has been removed since it failed. */
  Optional<Cause> failed(String name, String refusal, Workload workload) {
    List<Webhook> hooks = named(name);
    if (hooks.isEmpty()) {
      return configurationsKnown()
          ? Optional.empty()
          : Optional.of(
              new Cause(
                  DOWN,
                  "The webhook " + name + " does not answer.",
                  "Get the webhook "
                      + name
                      + " answering again, or delete its configuration if it was left behind."));
    }
    // Two configurations may use one name. The failed call names the Service.
    Webhook hook =
        hooks.stream()
            .filter(
                each ->
                    refusal.contains(
                        "//"
                            + each.client().getService().getName()
                            + "."
                            + each.client().getService().getNamespace()
                            + ".svc"))
            .findFirst()
            .orElse(hooks.get(0));
    String calls =
        "The webhook " + name + " of the " + hook.title() + " has failurePolicy Fail and calls ";
    String remove =
        "kubectl delete "
            + Ascii.toLowerCase(hook.kind().name())
            + " "
            + hook.configuration()
            + ". Pods are then admitted without it.";
    if (!hook.client().hasService()) {
      return Optional.of(
          new Cause(
              DOWN,
              calls + "a URL, which fails.",
              "Get its server answering again or, if it was left behind: " + remove));
    }
    Ref target =
        new Ref(
            Kinds.SERVICE.name(),
            hook.client().getService().getNamespace(),
            hook.client().getService().getName());
    String title = "the Service " + ObjectMetas.key(target.namespace(), target.name());
    Optional<Service> service =
        cluster.snapshot().find(Kinds.SERVICE, target.namespace(), target.name());
    if (service.isEmpty()
        && (cluster.consult(Kinds.SERVICE)
            || refusal.contains("service \"" + target.name() + "\" not found"))) {
      return Optional.of(
          new Cause(
              DOWN,
              calls + title + ", which does not exist.",
              "Install what serves it again or, if it was left behind: " + remove));
    }
    int ready = readyEndpoints.count(target);
    if (ready > 0
        || !(cluster.consult(Kinds.ENDPOINT_SLICE) || refusal.contains("no endpoints available"))) {
      return Optional.of(
          new Cause(
              DOWN,
              calls
                  + title
                  + (ready > 0 ? ", which has " + Humanize.count(ready, "ready endpoint") : "")
                  + ". The last call failed.",
              "Check the webhook's port, certificate and caBundle, and that the API server can reach its pods."));
    }
    Map<String, String> selector =
        service.map(each -> each.getSpec().getSelectorMap()).orElse(Map.of());
    String evidence = calls + title + ", which has no ready endpoint.";
    if (!selector.isEmpty()
        && workload.ref().namespace().equals(target.namespace())
        && Selector.of(selector)
            .matches(workload.rollout().template().getMetadata().getLabelsMap())) {
      return Optional.of(
          new Cause(
              "webhook-deadlock",
              evidence + " These are the pods that would serve it, so it blocks its own pods.",
              "Give the webhook in the "
                  + hook.title()
                  + " a namespaceSelector that leaves out "
                  + target.namespace()
                  + " (kubernetes.io/metadata.name NotIn), or an objectSelector that leaves out its own pods."));
    }
    return Optional.of(
        new Cause(
            DOWN,
            evidence,
            "Get a pod behind "
                + title
                + " Ready"
                + (selector.isEmpty() ? "" : " (it selects " + Selector.of(selector) + ")")
                + " or, if the webhook was left behind: "
                + remove));
  }

  private List<Webhook> named(String name) {
    if (!byName.containsKey(name)) {
      cluster.consult(Kinds.MUTATING_WEBHOOK_CONFIGURATION);
      cluster.consult(Kinds.VALIDATING_WEBHOOK_CONFIGURATION);
    }
    return byName.get(name);
  }

  private boolean configurationsKnown() {
    return cluster.snapshot().has(Kinds.MUTATING_WEBHOOK_CONFIGURATION)
        && cluster.snapshot().has(Kinds.VALIDATING_WEBHOOK_CONFIGURATION);
  }
}
