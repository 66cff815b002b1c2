package io.hollowmark.apiserver.builtin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Ascii;
import io.hollowmark.apiserver.cel.ValidationRules;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.ObjectFields;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.time.Times;
import io.hollowmark.kube.wire.Json;
import java.util.LinkedHashSet;
import java.util.Set;

/** A valid CustomResourceDefinition is established by the write that stores it. */
final class CustomResourceDefinitionStrategy implements Strategy<Unstructured> {
  @Override
  public Unstructured defaults(Unstructured definition) {
    ObjectNode content = ObjectFields.content(definition);
    if (content.path("spec") instanceof ObjectNode spec
        && spec.path("names") instanceof ObjectNode names) {
      String kind = names.path("kind").asText();
      names.putIfAbsent("singular", TextNode.valueOf(Ascii.toLowerCase(kind)));
      names.putIfAbsent("listKind", TextNode.valueOf(kind + "List"));
      spec.putIfAbsent("conversion", Json.object().put("strategy", "None"));
    }
    return ObjectFields.withContent(definition, content);
  }

  @Override
  public Unstructured prepareForCreate(Unstructured definition) {
    ObjectNode content = ObjectFields.content(definition);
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
    return prepareForUpdate(definition, ObjectFields.withContent(definition, content));
  }

  @Override
  public Unstructured prepareForUpdate(Unstructured before, Unstructured after) {
    ObjectNode content = ObjectFields.content(after);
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
    return ObjectFields.withContent(after, content);
  }

  @Override
  public void validate(Unstructured definition, FieldErrors errors) {
    JsonNode spec = ObjectFields.content(definition).path("spec");
    String group = spec.path("group").asText();
    String plural = spec.path("names").path("plural").asText();
    String name = definition.getMetadata().getName();
    if (!name.equals(plural + "." + group)) {
      errors.at("metadata.name").invalid(name, "must be spec.names.plural+\".\"+spec.group");
    }
    if (BuiltIn.all().stream().anyMatch(resource -> resource.kind().resource().equals(name))) {
      errors.at("metadata.name").invalid(name, "is the name of a built-in resource");
    }
    if (!group.contains(".")) {
      errors.at("spec.group").invalid(group, "should be a domain with at least one dot");
    }
    errors.at("spec.names.plural").name(NameFormat.HOST_LABEL, plural);
    errors
        .at("spec.names.kind")
        .name(NameFormat.HOST_LABEL, Ascii.toLowerCase(spec.path("names").path("kind").asText()));
    errors.at("spec.scope").oneOf(spec.path("scope").asText(), "Cluster", "Namespaced");
    JsonNode versions = spec.path("versions");
    if (!versions.isArray()
        || versions.valueStream().filter(version -> version.path("storage").asBoolean()).count()
            != 1) {
      errors
          .at("spec.versions")
          .invalid(versions.size(), "must have exactly one version marked as storage version");
    }
    for (int i = 0; i < versions.size(); i++) {
      errors
          .at("spec.versions", i)
          .at("name")
          .name(NameFormat.HOST_LABEL, versions.path(i).path("name").asText());
      if (!versions.path(i).path("schema").path("openAPIV3Schema").isObject()) {
        errors.at("spec.versions", i).at("schema.openAPIV3Schema").required("");
      }
      ValidationRules.checkSyntax(
          versions.path(i).path("schema").path("openAPIV3Schema"),
          errors.at("spec.versions", i).at("schema.openAPIV3Schema"));
    }
  }

  @Override
  public void validateUpdate(Unstructured before, Unstructured after, FieldErrors errors) {
    JsonNode old = ObjectFields.content(before).path("spec");
    JsonNode spec = ObjectFields.content(after).path("spec");
    errors.at("spec.scope").immutable(old.path("scope"), spec.path("scope"));
    errors
        .at("spec.names.kind")
        .immutable(old.path("names").path("kind"), spec.path("names").path("kind"));
  }

  @Override
  public Unstructured prepareForDelete(Unstructured definition) {
    return ObjectMetas.with(
        definition,
        ObjectMetas.withoutFinalizer(definition.getMetadata(), BuiltIn.CRD_FINALIZER).toBuilder()
            .addFinalizers(BuiltIn.CRD_FINALIZER)
            .build());
  }
}
