package io.hollowmark.node.traffic;

import com.google.protobuf.Message;
import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Query;
import io.hollowmark.client.informer.Reflector;
import io.hollowmark.k8s.meta.v1.PartialObjectMetadata;
import io.hollowmark.kube.object.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** The long-lived watches of one kubelet or kube-proxy. Confined to its loop. */
final class ReflectorGroup {
  private static final Reflector.Sink<PartialObjectMetadata> IGNORE =
      new Reflector.Sink<>() {
        @Override
        public void replace(List<PartialObjectMetadata> objects) {}

        @Override
        public void put(PartialObjectMetadata object) {}

        @Override
        public void remove(PartialObjectMetadata object) {}
      };

  private final List<Reflector<?>> all = new ArrayList<>(4);
  private final RandomGenerator random;

  ReflectorGroup(RandomGenerator random) {
    this.random = random;
  }

  <T extends Message> void add(
      ApiClient client, Kind<T> kind, Query query, Reflector.Sink<T> sink) {
    Reflector<T> reflector = new Reflector<>(client, kind, query, sink, random);
    all.add(reflector);
    reflector.start();
  }

  /**
   * A watch that is held only for what it costs the server. Of each object no more than the
   * metadata is decoded.
   */
  void hold(ApiClient client, Kind<?> kind, Query query) {
    add(
        client,
        new Kind<>(
            kind.group(),
            kind.version(),
            kind.name(),
            kind.plural(),
            kind.namespaced(),
            PartialObjectMetadata.getDefaultInstance()),
        query,
        IGNORE);
  }

  void stop() {
    all.forEach(Reflector::stop);
  }
}
