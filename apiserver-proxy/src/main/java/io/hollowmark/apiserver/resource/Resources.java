package io.hollowmark.apiserver.resource;

import com.google.protobuf.Message;
import io.hollowmark.k8s.core.v1.Namespace;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Every resource that the server has. */
public final class Resources {
  public static final Resource<Namespace> NAMESPACES =
      new Resource<>(Kinds.NAMESPACE, new NamespaceRules());
  public static final Resource<Pod> PODS = new Resource<>(Kinds.POD, new PodRules());

  private static final Map<String, Resource<?>> BY_PATH = new HashMap<>();

  static {
    Kinds.stored().forEach(kind -> add(plain(kind)));
    add(NAMESPACES);
    add(PODS);
    add(new Resource<>(Kinds.DAEMON_SET, new DaemonSetRules()));
    add(
        new Resource<>(
            Kinds.SERVICE,
            new Rules<>() {
              @Override
              public void fields(Service service, Map<String, String> into) {
                into.put("spec.clusterIP", service.getSpec().getClusterIP());
              }
            }));
  }

  private Resources() {}

  public static Optional<Resource<?>> find(String group, String version, String plural) {
    return Optional.ofNullable(BY_PATH.get(group + "/" + version + "/" + plural));
  }

  private static <T extends Message> Resource<T> plain(Kind<T> kind) {
    return new Resource<>(kind, new Rules<>() {});
  }

  private static void add(Resource<?> resource) {
    BY_PATH.put(
        resource.kind().group() + "/" + resource.kind().version() + "/" + resource.kind().plural(),
        resource);
  }
}
