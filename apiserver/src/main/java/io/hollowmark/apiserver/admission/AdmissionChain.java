package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.loop.Future.succeededFuture;

import io.hollowmark.runtime.loop.Future;
import java.util.List;

/** Runs admission plugins on a write, in order. The first refusal ends it. */
public final class AdmissionChain {
  private final List<AdmissionPlugin> plugins;

  public AdmissionChain(List<AdmissionPlugin> plugins) {
    this.plugins = List.copyOf(plugins);
  }

  public Future<AdmissionRequest> mutate(AdmissionRequest request) {
    Future<AdmissionRequest> result = succeededFuture(request);
    for (AdmissionPlugin plugin : plugins) {
      if (plugin.handles(request)) {
        result = result.compose(sofar -> plugin.mutate(sofar).map(sofar::with));
      }
    }
    return result;
  }

  public Future<Void> validate(AdmissionRequest request) {
    Future<Void> result = succeededFuture();
    for (AdmissionPlugin plugin : plugins) {
      if (plugin.handles(request)) {
        result = result.compose(passed -> plugin.validate(request));
      }
    }
    return result;
  }
}
