package io.hollowmark.kube.patch;

import static io.hollowmark.kube.patch.JsonPatchesTest.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.wire.BadField;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.ToJson;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StrategicPatchTest {
  private static final Pod POD =
      FromJson.STRICT.object(
          Kinds.POD,
          json(
              """
      {'metadata':{'labels':{'a':'1','b':'2'},'finalizers':['x','y']},
       'spec':{'volumes':[{'name':'v','emptyDir':{}}],'tolerations':[{'key':'k'}],
         'containers':[{'name':'one','image':'1','args':['a']},{'name':'two','image':'2'}]}}"""));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'metadata':{'labels':{'a':null,'c':'3'}}}                                 | /metadata/labels         | {'b':'2','c':'3'}
      {'metadata':{'labels':{'$patch':'replace','c':'3'}}}                       | /metadata/labels         | {'c':'3'}
      {'metadata':{'finalizers':['z']}}                                          | /metadata/finalizers     | ['z','x','y']
      {'metadata':{'$deleteFromPrimitiveList/finalizers':['x']}}                 | /metadata/finalizers     | ['y']
      {'spec':{'tolerations':[{'key':'other'}]}}                                 | /spec/tolerations        | [{'key':'other'}]
      {'spec':{'containers':[{'name':'one','image':'9'}]}}                       | /spec/containers/0       | {'name':'one','image':'9','args':['a'],'resources':{}}
      {'spec':{'containers':[{'name':'one','$patch':'delete'}]}}                 | /spec/containers/0/name  | 'two'
      {'spec':{'containers':[{'name':'new'},{'$patch':'replace'}]}}              | /spec/containers         | [{'name':'new','resources':{}}]
      {'spec':{'$setElementOrder/containers':[{'name':'two'},{'name':'one'}]}}   | /spec/containers/0/name  | 'two'
      {'spec':{'volumes':[{'name':'v','$retainKeys':['name','secret'],'secret':{}}]}} | /spec/volumes       | [{'name':'v','secret':{}}]
      """)
  void patchFollowsMergeKeysAndDirectives(String patch, String place, String result) {
    assertThat(ToJson.message(StrategicMerge.apply(POD, json(patch), FromJson.STRICT)).at(place))
        .isEqualTo(json(result));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'spec':{'containers':[{'image':'9'}]}} | merge key: name
      {'spec':{'$patch':'shuffle'}}           | unknown patch type
      {'spec':{'containers':'one'}}           | expected a list
      """)
  void malformedPatchIsRefused(String patch, String why) {
    assertThatThrownBy(() -> StrategicMerge.apply(POD, json(patch), FromJson.STRICT))
        .isInstanceOf(BadField.class)
        .hasMessageContaining(why);
  }

  @Test
  void diffNamesOnlyWhatChanged() {
    Pod.Builder after = POD.toBuilder();
    after.getSpecBuilder().getContainersBuilder(1).setImage("3");
    assertThat((JsonNode) StrategicDiff.between(POD, after.build()))
        .isEqualTo(
            json(
                "{'spec':{'$setElementOrder/containers':[{'name':'one'},{'name':'two'}],'containers':[{'name':'two','image':'3'}]}}"));
    assertThat(StrategicDiff.between(POD, POD).isEmpty()).isTrue();
  }

  @Test
  void diffOfAnyTwoPodsTurnsTheFirstIntoTheSecond() {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      Pod before = anyPod(random);
      Pod after = anyPod(random);
      JsonNode patch = StrategicDiff.between(before, after);
      assertThat(ToJson.message(StrategicMerge.apply(before, patch, FromJson.STRICT)))
          .as(patch::toString)
          .isEqualTo(ToJson.message(after));
    }
  }

  private static Pod anyPod(Random random) {
    Pod.Builder pod = Pod.newBuilder();
    some(random).forEach(key -> pod.getMetadataBuilder().putLabels(key, "v" + random.nextInt(2)));
    pod.getMetadataBuilder().addAllFinalizers(some(random));
    for (String name : some(random)) {
      Container.Builder container =
          pod.getSpecBuilder().addContainersBuilder().setName(name).addAllArgs(some(random));
      some(random)
          .forEach(
              key ->
                  container
                      .addEnvBuilder()
                      .setName(key)
                      .setValue(random.nextBoolean() ? "" : "set"));
      if (random.nextBoolean()) {
        container.getSecurityContextBuilder().setPrivileged(random.nextBoolean());
      }
    }
    some(random)
        .forEach(
            type ->
                pod.getStatusBuilder()
                    .addConditionsBuilder()
                    .setType(type)
                    .setStatus(random.nextBoolean() ? "True" : "False"));
    return pod.build();
  }

  private static List<String> some(Random random) {
    List<String> names = new ArrayList<>(List.of("a", "b", "c", "d"));
    Collections.shuffle(names, random);
    return names.subList(0, random.nextInt(5));
  }
}
