package io.hollowmark.apiserver.builtin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Ascii;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Parts;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.apiserver.resource.Syntax;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Json;
import java.util.LinkedHashSet;
import java.util.Set;

/** A valid CustomResourceDefinition is established by the write that stores it. */
final class DefinitionRules implements Strategy<Unstructured> {
  @Override
  public Unstructured defaults(Unstructured definition) {
    ObjectNode content = Parts.content(definition);
    if (content.path("spec") instanceof ObjectNode spec
        && spec.path("names") instanceof ObjectNode names) {
      String kind = names.path("kind").asText();
      names.putIfAbsent("singular", TextNode.valueOf(Ascii.toLowerCase(kind)));
      names.putIfAbsent("listKind", TextNode.valueOf(kind + "List"));
      spec.putIfAbsent("conversion", Json.object().put("strategy", "None"));
    }
    return Parts.withContent(definition, content);
  }

  @Override
  public Unstructured created(Unstructured definition) {
    ObjectNode content = Parts.content(definition);
    ObjectNode status = content.putObject("status");
    String now = Times.instant(definition.getMetadata().getCreationTimestamp()).toString();
    ArrayNode conditions = status.putArray("conditions");
    conditions
        .addObject()
        .put("type", "NamesAccepted")
        .put("status", "True")
        .put("lastTransitionTime", now)
        .put("reason", "NoConflicts")
        .put("message", "no conflicts found");
    conditions
        .addObject()
        .put("type", "Established")
        .put("status", "True")
        .put("lastTransitionTime", now)
        .put("reason", "InitialNamesAccepted")
        .put("message", "the initial names have been accepted");
    return updated(definition, Parts.withContent(definition, content));
  }

  @Override
  public Unstructured updated(Unstructured before, Unstructured after) {
    ObjectNode content = Parts.content(after);
    if (content.path("status") instanceof ObjectNode status
        && content.path("spec").path("names").isObject()) {
      Set<String> stored = new LinkedHashSet<>();
      status.path("storedVersions").forEach(version -> stored.add(version.asText()));
      content
          .path("spec")
          .path("versions")
          .valueStream()
          .filter(version -> version.path("storage").asBoolean())
          .forEach(version -> stored.add(version.path("name").asText()));
      status.set("acceptedNames", content.path("spec").path("names"));
      stored.forEach(status.putArray("storedVersions")::add);
    }
    return Parts.withContent(after, content);
  }

  @Override
  public void validate(Unstructured definition, FieldErrors problems) {
    JsonNode spec = Parts.content(definition).path("spec");
    String group = spec.path("group").asText();
    String plural = spec.path("names").path("plural").asText();
    String name = definition.getMetadata().getName();
    if (!name.equals(plural + "." + group)) {
      problems.at("metadata.name").invalid(name, "must be spec.names.plural+\".\"+spec.group");
    }
    if (BuiltIn.all().stream().anyMatch(resource -> resource.kind().resource().equals(name))) {
      problems.at("metadata.name").invalid(name, "is the name of a built-in resource");
    }
    if (!group.contains(".")) {
      problems.at("spec.group").invalid(group, "should be a domain with at least one dot");
    }
    problems.at("spec.names.plural").name(Syntax.HOST_LABEL, plural);
    problems
        .at("spec.names.kind")
        .name(Syntax.HOST_LABEL, Ascii.toLowerCase(spec.path("names").path("kind").asText()));
    problems.at("spec.scope").oneOf(spec.path("scope").asText(), "Cluster", "Namespaced");
    JsonNode versions = spec.path("versions");
    if (!versions.isArray()
        || versions.valueStream().filter(version -> version.path("storage").asBoolean()).count()
            != 1) {
      problems
          .at("spec.versions")
          .invalid(versions.size(), "must have exactly one version marked as storage version");
    }
    for (int i = 0; i < versions.size(); i++) {
      problems
          .at("spec.versions", i)
          .at("name")
          .name(Syntax.HOST_LABEL, versions.path(i).path("name").asText());
      if (!versions.path(i).path("schema").path("openAPIV3Schema").isObject()) {
        problems.at("spec.versions", i).at("schema.openAPIV3Schema").required("");
      }
    }
  }

  @Override
  public void validateChange(Unstructured before, Unstructured after, FieldErrors problems) {
    JsonNode old = Parts.content(before).path("spec");
    JsonNode spec = Parts.content(after).path("spec");
    problems.at("spec.scope").immutable(old.path("scope"), spec.path("scope"));
    problems
        .at("spec.names.kind")
        .immutable(old.path("names").path("kind"), spec.path("names").path("kind"));
  }

  @Override
  public Unstructured terminating(Unstructured definition) {
    return ObjectMetas.with(
        definition,
        ObjectMetas.withoutFinalizer(definition.getMetadata(), BuiltIn.DEFINITION_FINALIZER)
            .toBuilder()
            .addFinalizers(BuiltIn.DEFINITION_FINALIZER)
            .build());
  }
}
