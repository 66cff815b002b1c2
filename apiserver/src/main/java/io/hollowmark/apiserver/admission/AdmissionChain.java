package io.hollowmark.apiserver.admission;

import static io.hollowmark.runtime.Future.succeededFuture;

import io.hollowmark.apiserver.storage.WatchCaches;
import io.hollowmark.runtime.Future;
import io.hollowmark.runtime.Loop;
import java.util.List;
import java.util.random.RandomGenerator;

/** Runs admission plugins on a write, in order. The first refusal ends it. */
public final class AdmissionChain {
  private final List<AdmissionPlugin> plugins;

  public AdmissionChain(List<AdmissionPlugin> plugins) {
    this.plugins = plugins;
  }

  /** The plugins that this server has, in upstream's order. */
  public static AdmissionChain standard(WatchCaches caches, Loop loop, RandomGenerator random) {
    return new AdmissionChain(
        List.of(
            new NamespaceLifecycle(caches),
            new ServiceAccountAdmission(caches, loop, random),
            new TaintNodesByCondition(),
            new PriorityAdmission(caches),
            new DefaultTolerationSeconds(),
            new DefaultStorageClass(caches),
            new RuntimeClassAdmission(caches)));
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
