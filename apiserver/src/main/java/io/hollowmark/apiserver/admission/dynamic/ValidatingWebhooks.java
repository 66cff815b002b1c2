package io.hollowmark.apiserver.admission.dynamic;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.admission.AdmissionPlugin;
import io.hollowmark.apiserver.admission.AdmissionRequest;
import io.hollowmark.apiserver.builtin.Lister;
import io.hollowmark.apiserver.builtin.WebhookStrategies;
import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.Optional;

/**
 * Asks all validating webhooks at once. The first that refuses, in the order of their
 * configurations, gives the answer.
 */
public final class ValidatingWebhooks implements AdmissionPlugin {
  private final Lister<List<Webhook>> configurations;
  private final RequestMatcher matcher;
  private final WebhookClient client;

  public ValidatingWebhooks(WatchCaches caches, RequestMatcher matcher, WebhookClient client) {
    configurations =
        Lister.of(
            caches,
            Kinds.VALIDATING_WEBHOOK_CONFIGURATION,
            configuration ->
                configuration.getWebhooksList().stream()
                    .map(
                        webhook ->
                            Webhook.of(
                                Kinds.VALIDATING_WEBHOOK_CONFIGURATION,
                                configuration.getMetadata(),
                                WebhookStrategies.common(webhook)))
                    .toList());
    this.matcher = matcher;
    this.client = client;
  }

  @Override
  public boolean handles(AdmissionRequest request) {
    return !configurations.isEmpty() && !Webhook.exempt(request);
  }

  @Override
  public Future<Void> validate(AdmissionRequest request) {
    Future<Void> all = succeededFuture();
    for (Webhook webhook : Iterables.concat(configurations.list(""))) {
      Optional<ReviewedRequest> reviewed = webhook.select(matcher, request);
      if (reviewed.isPresent()) {
        Future<Void> verdict = client.call(webhook, reviewed.get()).mapEmpty();
        all = all.compose(allowed -> verdict);
      }
    }
    return all;
  }
}
