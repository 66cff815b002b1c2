package io.hollowmark.controllers.selection;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.informer.Informer;
import io.hollowmark.controllers.ownership.PodAggregate;
import io.hollowmark.controllers.queue.QueueOptions;
import io.hollowmark.controllers.queue.WorkQueue;
import io.hollowmark.controllers.queue.WorkQueues;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.Service;
import io.hollowmark.k8s.core.v1.ServiceSpec;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.select.Selector;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SelectedPodsTest {
  private static final class Names implements PodAggregate {
    final Set<String> names = new TreeSet<>();

    @Override
    public void add(Pod pod) {
      names.add(pod.getMetadata().getName());
    }

    @Override
    public void remove(Pod pod) {
      names.remove(pod.getMetadata().getName());
    }
  }

  @Test
  void followsLabelsAndSelectorsAndIgnoresOtherChanges() {
    SimulatedLoop loop = new SimulatedLoop();
    WorkQueues queues = new WorkQueues(loop);
    List<String> reconciled = new ArrayList<>();
    WorkQueue queue =
        queues.create(
            QueueOptions.of("test", 1), key -> Future.succeededFuture(reconciled.add(key)));
    queues.open();
    Informer<Service> services = new Informer<>();
    Informer<Pod> pods = new Informer<>();
    SelectedPods<Service, Names> selected =
        new SelectedPods<>(
            services,
            service -> Optional.of(Selector.of(service.getSpec().getSelectorMap())),
            pods,
            Names::new,
            queue);
    pods.put(pod("a", "web", "1"));
    services.put(service("web"));
    pods.put(pod("b", "web", "1"));
    pods.put(pod("a", "db", "2"));
    assertThat(selected.of(service("web")).names).containsExactly("b");
    services.put(service("db"));
    assertThat(selected.of(service("db")).names).containsExactly("a");

    loop.advance(Duration.ofSeconds(1));
    pods.put(pod("a", "db", "3"));
    loop.advance(Duration.ofSeconds(1));
    assertThat(reconciled).containsExactly("default/service");
  }

  private static Pod pod(String name, String app, String version) {
    return Pod.newBuilder()
        .setMetadata(
            ObjectMetas.named("default", name).toBuilder()
                .putLabels("app", app)
                .setResourceVersion(version))
        .build();
  }

  private static Service service(String app) {
    return Service.newBuilder()
        .setMetadata(ObjectMetas.named("default", "service"))
        .setSpec(ServiceSpec.newBuilder().putSelector("app", app))
        .build();
  }
}
