package io.hollowmark.kube.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.hollowmark.k8s.core.v1.Container;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.kube.object.Kinds;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonFormTest {
  @Test
  void podComesBackAsGoPrintsIt() {
    JsonNode pod =
        json(
            """
        {'kind':'Pod','apiVersion':'v1',
         'metadata':{'name':'é','creationTimestamp':'2025-01-01T00:00:00Z','labels':{'a':''}},
         'spec':{'volumes':[{'name':'v','emptyDir':{}}],'terminationGracePeriodSeconds':0,
           'containers':[{'name':'a','resources':{'limits':{'cpu':'500m'}},'readinessProbe':{'httpGet':{'port':'web'}},'livenessProbe':{'tcpSocket':{'port':80}}}]},
         'status':{'conditions':[{'type':'Ready','status':'True','lastProbeTime':null,'lastTransitionTime':null}]}}""");
    Pod stored = Kinds.POD.parse(FromJson.STRICT.object(Kinds.POD, pod).toByteString());
    assertThat((JsonNode) ToJson.object(Kinds.POD, stored)).isEqualTo(pod);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'metadata':{'creationTimestamp':'2025-01-01T01:00:00.9+01:00'}} | /metadata/creationTimestamp | 2025-01-01T00:00:00Z
      {'metadata':{'creationTimestamp':'2024-02-29T23:59:59Z'}}        | /metadata/creationTimestamp | 2024-02-29T23:59:59Z
      {'spec':{'overhead':{'cpu':0.5}}}                                | /spec/overhead/cpu          | 500m
      {'spec':{'overhead':{'memory':'1024Mi'}}}                        | /spec/overhead/memory       | 1Gi
      """)
  void valuesAreMadeCanonical(String pod, String place, String printed) {
    assertThat(ToJson.message(FromJson.STRICT.object(Kinds.POD, json(pod))).at(place).asText())
        .isEqualTo(printed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'spec':{'containers':[{'name':1}]}}                        | spec.containers[0].name: expected a string, found 1
      {'spec':{'containers':{}}}                                  | spec.containers: expected a list, found an object
      {'spec':{'priority':4294967296}}                            | spec.priority: expected a whole number of 32 bits
      {'spec':{'priority':1.5}}                                   | spec.priority: expected a whole number of 32 bits
      {'spec':{'hostNetwork':'true'}}                             | spec.hostNetwork: expected true or false
      {'metadata':{'creationTimestamp':'today'}}                  | is not an RFC 3339 time
      {'metadata':{'creationTimestamp':'2025-02-29T00:00:00Z'}}   | is not an RFC 3339 time
      {'spec':{'nodename':'n'}}                                   | spec.nodename: unknown key
      """)
  void badFieldIsNamed(String pod, String message) {
    assertThatThrownBy(() -> FromJson.STRICT.object(Kinds.POD, json(pod)))
        .isInstanceOf(BadField.class)
        .hasMessageContaining(message);
  }

  @Test
  void emptyStructEqualsAnAbsentOneUnlessItIsAPointer() {
    Container bare = Container.getDefaultInstance();
    Container withResources = bare.toBuilder().setResources(bare.getResources()).build();
    assertThat(SemanticEquality.deepEqual(bare, withResources)).isTrue();
    assertThat(SemanticEquality.normalize(withResources)).isEqualTo(bare);
    assertThat(
            SemanticEquality.deepEqual(
                bare, bare.toBuilder().setSecurityContext(bare.getSecurityContext()).build()))
        .isFalse();
  }

  private static JsonNode json(String singleQuoted) {
    return Json.parse(singleQuoted.replace('\'', '"'));
  }
}
