package io.hollowmark.conformance.apiserver;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.Iterables;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.conformance.apiserver.JsonClient.Answer;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.wire.Json;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;

/** Random requests about one object. The seed decides them all, whatever a server answers. */
final class Episode {
  private static final String TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
  private static final List<String> DELETIONS =
      List.of(
          "{}",
          "{}",
          "{\"gracePeriodSeconds\":0}",
          "{\"gracePeriodSeconds\":3}",
          "{\"propagationPolicy\":\"Foreground\"}",
          "{\"propagationPolicy\":\"Orphan\"}",
          "{\"propagationPolicy\":\"Background\"}",
          "{\"preconditions\":{\"uid\":\"other\"}}",
          "{\"dryRun\":[\"All\"]}");

  record Step(String description, Function<JsonClient, Answer> send) {}

  private final JsonNode catalog;
  private final JsonNode subject;
  private final Random random;
  private final String name;
  private final String collection;
  private final String path;

  Episode(JsonNode catalog, int seed) {
    this.catalog = catalog;
    random = new Random(new SplittableRandom(seed).nextLong());
    subject = catalog.get("subjects").get(seed % catalog.get("subjects").size());
    name = "o" + seed;
    String version = subject.at("/object/apiVersion").asText();
    collection =
        (version.equals("v1") ? "/api/" : "/apis/")
            + version
            + (subject.has("global") ? "/" : "/namespaces/default/")
            + subject.get("plural").asText();
    path = collection + "/" + name;
  }

  /** Where the object is. */
  String path() {
    return path;
  }

  List<Step> steps(int count) {
    return Stream.concat(
            Stream.of(random.nextInt(4) == 0 ? apply() : create()), Stream.generate(this::any))
        .limit(count)
        .toList();
  }

  private Step any() {
    return switch (random.nextInt(14)) {
      case 0, 1 -> create();
      case 2, 3 -> update();
      case 4 -> step("PATCH", path + options(), PatchType.MERGE.contentType(), change());
      case 5, 6 -> step("PATCH", path + options(), PatchType.STRATEGIC.contentType(), change());
      case 7 -> jsonPatch();
      case 8, 9 -> apply();
      case 10 -> status();
      case 11 ->
          subject.has("scales")
              ? step(
                  "PATCH",
                  path + "/scale" + options(),
                  PatchType.MERGE.contentType(),
                  nested("/spec/replicas", IntNode.valueOf(random.nextInt(-1, 4))))
              : status();
      case 12 -> step("GET", path + "?includeObject=None", TABLE, null);
      default ->
          step(
              "DELETE",
              path,
              Reply.JSON,
              Json.parse(DELETIONS.get(random.nextInt(DELETIONS.size()))));
    };
  }

  private Step create() {
    return step("POST", collection + options(), Reply.JSON, whole());
  }

  private Step apply() {
    return step(
        "PATCH",
        path + "?fieldManager=applier" + random.nextInt(2) + "&force=" + (random.nextInt(3) == 0),
        PatchType.APPLY.contentType(),
        whole());
  }

  /** Reads, changes and writes, sometimes with a stale resource version or none. */
  private Step update() {
    JsonNode change = change();
    JsonNode version =
        switch (random.nextInt(6)) {
          case 0 -> nested("/metadata/resourceVersion", NullNode.getInstance());
          case 1 -> nested("/metadata/resourceVersion", TextNode.valueOf("1"));
          default -> Json.object();
        };
    String target = path + options();
    return new Step(
        "PUT " + target + " with " + change + version,
        client -> {
          Answer read = client.get(path);
          return client.send(
              "PUT",
              target,
              Reply.JSON,
              MergePatch.apply(
                  MergePatch.apply(read.ok() ? read.body() : named(), change), version));
        });
  }

  private Step jsonPatch() {
    ArrayNode operations = Json.array();
    for (int i = random.nextInt(2); i < 2; i++) {
      operations
          .addObject()
          .put("op", pick(List.of("add", "add", "replace", "remove", "test")))
          .put("path", "/metadata/labels/tier")
          .put("value", pick(List.of("web", "db")));
    }
    return step("PATCH", path + options(), PatchType.JSON.contentType(), operations);
  }

  private Step status() {
    return subject.has("statuses")
        ? step(
            "PATCH",
            path + "/status" + options(),
            pick(List.of(PatchType.MERGE, PatchType.STRATEGIC)).contentType(),
            nested("/status", pick(subject.get("statuses"))))
        : update();
  }

  private JsonNode named() {
    return MergePatch.apply(
        subject.get("object"), nested("/metadata/name", TextNode.valueOf(name)));
  }

  private JsonNode whole() {
    JsonNode changed = random.nextInt(3) == 0 ? named() : MergePatch.apply(named(), change());
    return MergePatch.apply(changed, nested("/metadata/name", TextNode.valueOf(name)));
  }

  private JsonNode change() {
    int sort = random.nextInt(3);
    if (sort == 0) {
      return pick(catalog.get("anyObject"));
    }
    return subject.has("podAt") && (sort == 1 || !subject.has("changes"))
        ? nested(subject.get("podAt").asText(), pick(catalog.get("anyPod")))
        : pick(subject.get("changes"));
  }

  private String options() {
    return "?fieldManager=writer"
        + random.nextInt(2)
        + (random.nextInt(10) == 0 ? "&dryRun=All" : "")
        + (random.nextInt(3) == 0 ? "&fieldValidation=Strict" : "");
  }

  private <T> T pick(Iterable<T> choices) {
    return Iterables.get(choices, random.nextInt(Iterables.size(choices)));
  }

  private static Step step(String method, String target, String mediaType, JsonNode body) {
    return new Step(
        method + " " + target + " " + mediaType + " " + body,
        client -> client.send(method, target, mediaType, body));
  }

  private static JsonNode nested(String pointer, JsonNode value) {
    ObjectNode tree = Json.object();
    int last = pointer.lastIndexOf('/');
    tree.withObject(JsonPointer.compile(pointer.substring(0, last)))
        .set(pointer.substring(last + 1), value);
    return tree;
  }
}
