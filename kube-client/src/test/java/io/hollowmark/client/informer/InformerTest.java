package io.hollowmark.client.informer;

import static org.assertj.core.api.Assertions.assertThat;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.ScriptedTransport;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InformerTest {
  private final Informer<Pod> informer = new Informer<>();
  private final List<String> changes = new ArrayList<>();

  @Test
  void relistReportsOnlyWhatChanged() {
    informer.replace(
        List.of(pod("stays", "1", "a"), pod("moves", "2", "a"), pod("goes", "3", "a")));
    listen();
    assertThat(changes).containsExactly("- > 1@a", "- > 2@a", "- > 3@a");
    changes.clear();

    informer.replace(
        List.of(pod("stays", "1", "a"), pod("moves", "2", "b"), pod("comes", "4", "a")));

    assertThat(changes).containsExactly("3@a > -", "2@a > 2@b", "- > 4@a");
  }

  @Test
  void namesakeWithAnotherUidIsARemovalAndAnAddition() {
    listen();
    informer.put(pod("p", "1", "a"));
    informer.put(pod("p", "2", "a"));

    assertThat(changes).containsExactly("- > 1@a", "1@a > -", "- > 2@a");
  }

  @Test
  void indexFollowsChangesAndLeavesOutEmptyValues() {
    informer.put(pod("p", "1", "a"));
    Informer.Index<Pod> byNode = informer.index(pod -> pod.getSpec().getNodeName());
    informer.put(pod("q", "2", ""));
    assertThat(byNode.get("a")).containsExactly(pod("p", "1", "a"));
    assertThat(byNode.get("")).isEmpty();

    informer.put(pod("q", "2", "a"));
    informer.remove(pod("p", "1", "a"));

    assertThat(byNode.get("a")).containsExactly(pod("q", "2", "a"));
  }

  @Test
  void waitForAVersionEndsWhenItIsReachedOrPassed() {
    Future<Void> reached = informer.reaching("10");
    informer.reached("9");
    assertThat(reached.isComplete()).isFalse();

    informer.reached("11");

    assertThat(reached.succeeded()).isTrue();
  }

  @Test
  void waitForAnObjectEndsWhenItPassesTheTestOrGoes() {
    informer.put(pod("p", "1", ""));
    Future<Void> onB = informer.until("default/p", pod -> pod.getSpec().getNodeName().equals("b"));
    Future<Void> never = informer.until("default/p", pod -> false);
    informer.put(pod("p", "1", "a"));
    assertThat(onB.isComplete()).isFalse();

    informer.put(pod("p", "1", "b"));
    assertThat(List.of(onB.succeeded(), never.isComplete())).containsExactly(true, false);
    informer.remove(pod("p", "1", "b"));
    assertThat(never.succeeded()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"401, true", "403, true", "500, false"})
  void onlyARefusedIdentityFailsTheFirstSync(int code, boolean fails) {
    informer.listFailed(new ApiException(code, "", "refused"));

    assertThat(informer.synced().failed()).isEqualTo(fails);
  }

  @Test
  void factorySharesOneInformerAndSyncsAfterItsList() {
    ScriptedTransport server = new ScriptedTransport();
    InformerFactory factory =
        new InformerFactory(new ApiClient(server, new SimulatedLoop()), new SplittableRandom(1));
    assertThat(factory.of(Kinds.POD)).isSameAs(factory.of(Kinds.POD));
    Future<Void> synced = factory.start();
    assertThat(server.sent).hasSize(1);
    assertThat(synced.isComplete()).isFalse();

    server.answer(
        200,
        "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":[{\"metadata\":{\"name\":\"p\",\"namespace\":\"default\",\"managedFields\":[{\"manager\":\"m\"}]}}]}",
        null);

    assertThat(synced.succeeded()).isTrue();
    assertThat(factory.of(Kinds.POD).get("default/p").getMetadata().getManagedFieldsList())
        .isEmpty();
  }

  private void listen() {
    informer.listen((before, after) -> changes.add(describe(before) + " > " + describe(after)));
  }

  private static String describe(Pod pod) {
    return pod == null ? "-" : pod.getMetadata().getUid() + "@" + pod.getSpec().getNodeName();
  }

  private static Pod pod(String name, String uid, String node) {
    return Pod.newBuilder()
        .setMetadata(ObjectMetas.named("default", name).toBuilder().setUid(uid))
        .setSpec(PodSpec.newBuilder().setNodeName(node))
        .build();
  }
}
