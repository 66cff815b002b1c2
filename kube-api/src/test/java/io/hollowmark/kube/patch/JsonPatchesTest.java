package io.hollowmark.kube.patch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.hollowmark.kube.wire.Json;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonPatchesTest {
  private static final String DOCUMENT = "{'a':{'b/c':1},'l':[1,2]}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'op':'add','path':'/l/1','value':9}                  | {'a':{'b/c':1},'l':[1,9,2]}
      {'op':'add','path':'/l/-','value':9}                  | {'a':{'b/c':1},'l':[1,2,9]}
      {'op':'replace','path':'/l/0','value':9}              | {'a':{'b/c':1},'l':[9,2]}
      {'op':'replace','path':'','value':{}}                 | {}
      {'op':'remove','path':'/a/b~1c'}                      | {'a':{},'l':[1,2]}
      {'op':'move','from':'/l/0','path':'/m'}               | {'a':{'b/c':1},'l':[2],'m':1}
      {'op':'copy','from':'/l','path':'/a'}                 | {'a':[1,2],'l':[1,2]}
      {'op':'test','path':'/l','value':[1,2]}               | {'a':{'b/c':1},'l':[1,2]}
      """)
  void operationChangesACopy(String operation, String result) {
    JsonNode target = json(DOCUMENT);
    assertThat(JsonPatch.apply(target, json("[" + operation + "]"))).isEqualTo(json(result));
    assertThat(target).isEqualTo(json(DOCUMENT));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'op':'add','path':'/l/3','value':9}",
        "{'op':'add','path':'/x/y','value':9}",
        "{'op':'remove','path':'/x'}",
        "{'op':'remove','path':'a'}",
        "{'op':'test','path':'/l/0','value':2}",
        "{'op':'move','from':'/a','path':'/a/inside'}",
        "{'op':'swap','path':'/a'}"
      })
  void operationThatDoesNotFitIsRefused(String operation) {
    assertThatThrownBy(() -> JsonPatch.apply(json(DOCUMENT), json("[" + operation + "]")))
        .isInstanceOf(JsonPatch.Misfit.class);
  }

  @Test
  void operationsAreLimited() {
    ArrayNode operations =
        Json.array()
            .addAll(
                Collections.nCopies(
                    JsonPatch.MAX_OPERATIONS, json("{'op':'add','path':'/-','value':0}")));
    assertThat(JsonPatch.apply(Json.array(), operations).size())
        .isEqualTo(JsonPatch.MAX_OPERATIONS);
    assertThatThrownBy(() -> JsonPatch.apply(Json.array(), operations.add(operations.get(0))))
        .isInstanceOf(JsonPatch.TooManyOperations.class);
  }

  @Test
  void copiesCannotDoubleADocumentWithoutEnd() {
    ArrayNode doublings =
        Json.array().addAll(Collections.nCopies(60, json("{'op':'copy','from':'','path':'/-'}")));
    assertThatThrownBy(() -> JsonPatch.apply(Json.array().add("x".repeat(1000)), doublings))
        .isInstanceOf(JsonPatch.Misfit.class)
        .hasMessageContaining("copies add more than");
  }

  @Test
  void copiesMayAddTheirLimitAndNoByteMore() {
    ArrayNode copy = Json.array().add(json("{'op':'copy','from':'/0','path':'/-'}"));
    String largest = "x".repeat(JsonPatch.MAX_COPIED_BYTES - "\"\"".length());

    assertThat(JsonPatch.apply(Json.array().add(largest), copy).size()).isEqualTo(2);
    assertThatThrownBy(() -> JsonPatch.apply(Json.array().add(largest + "x"), copy))
        .hasMessageContaining("copies add more than");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'a':{'d':2}}           | {'a':{'b/c':1,'d':2},'l':[1,2]}
      {'a':null,'x':null}     | {'l':[1,2]}
      {'l':[null]}            | {'a':{'b/c':1},'l':[null]}
      {'l':{'k':1,'n':null}}  | {'a':{'b/c':1},'l':{'k':1}}
      """)
  void mergePatchMergesObjectsAndReplacesTheRest(String patch, String result) {
    JsonNode target = json(DOCUMENT);
    assertThat(MergePatch.apply(target, json(patch))).isEqualTo(json(result));
    assertThat(target).isEqualTo(json(DOCUMENT));
  }

  static JsonNode json(String singleQuoted) {
    return Json.parse(singleQuoted.replace('\'', '"'));
  }
}
