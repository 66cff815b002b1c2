package io.hollowmark.apiserver.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import io.hollowmark.apiserver.cel.ValidationRules;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.ObjectFields;
import io.hollowmark.apiserver.resource.Option;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.ScalePaths;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.ToJson;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a CustomResourceDefinition into resources. Its versions share their objects, as under the
 * conversion strategy None.
 */
public final class CustomResources {
  private static final Splitter STEPS = Splitter.on('.').omitEmptyStrings();

  private CustomResources() {}

  /** One for each version, served or not. */
  public static List<Resource<Unstructured>> of(Unstructured definition) {
    JsonNode spec = ObjectFields.content(definition).path("spec");
    return spec.path("versions")
        .valueStream()
        .map(version -> resource(spec, version, definition.getMetadata().hasDeletionTimestamp()))
        .toList();
  }

  private static Resource<Unstructured> resource(
      JsonNode spec, JsonNode version, boolean terminating) {
    JsonNode names = spec.path("names");
    JsonNode subresources = version.path("subresources");
    EnumSet<Option> options = EnumSet.of(Option.GENERATION, Option.VERSION_REQUIRED);
    if (subresources.hasNonNull("status")) {
      options.add(Option.STATUS);
    }
    Kind<Unstructured> kind =
        Kind.unstructured(
            spec.path("group").asText(),
            version.path("name").asText(),
            names.path("kind").asText(),
            names.path("plural").asText(),
            spec.path("scope").asText().equals("Namespaced"));
    Resource<Unstructured> resource =
        new Resource<>(kind, options.toArray(Option[]::new))
            .definedBy(version, names.path("singular").asText());
    resource.withStrategy(
        new CustomResourceStrategy(
            kind, resource.schema(), new ValidationRules(resource.schema()), terminating));
    names.path("shortNames").forEach(name -> resource.shortName(name.asText()));
    names.path("categories").forEach(name -> resource.inCategory(name.asText()));
    JsonNode scale = subresources.path("scale");
    if (!steps(scale, "specReplicasPath").isEmpty()) {
      resource.scaled(
          new ScalePaths(
              steps(scale, "specReplicasPath"),
              steps(scale, "statusReplicasPath"),
              steps(scale, "labelSelectorPath")));
    }
    for (JsonNode field : version.path("selectableFields")) {
      List<String> path = steps(field, "jsonPath");
      resource.field(
          String.join(".", path),
          object -> ObjectFields.at(ObjectFields.content(object), path).asText(""));
    }
    return resource;
  }

  private static List<String> steps(JsonNode parent, String key) {
    return STEPS.splitToList(parent.path(key).asText(""));
  }

  private record CustomResourceStrategy(
      Kind<Unstructured> kind, JsonNode schema, ValidationRules rules, boolean closed)
      implements Strategy<Unstructured> {
    @Override
    public Unstructured defaults(Unstructured object) {
      ObjectNode content = ObjectFields.content(object);
      StructuralSchemas.fill(content, schema);
      return ObjectFields.withContent(object, content);
    }

    @Override
    public Unstructured prepareForCreate(Unstructured object) {
      if (closed) {
        throw new ApiException(
            403, "Forbidden", "create not allowed while custom resource definition is terminating");
      }
      return object;
    }

    @Override
    public void validate(Unstructured object, FieldErrors errors) {
      SchemaValidation.object(ObjectFields.content(object), schema, errors);
    }

    @Override
    public void validateRules(
        @Nullable Unstructured before, Unstructured after, FieldErrors errors) {
      if (rules.isEmpty()) {
        return;
      }
      if (errors.hasStructuralError()) {
        errors.invalid(
            NullNode.getInstance(),
            "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation");
      } else {
        rules.validate(
            ToJson.object(kind, after),
            before == null ? null : ToJson.object(kind, before),
            errors);
      }
    }

    @Override
    public void validateStatus(Unstructured object, FieldErrors errors) {
      JsonNode status = ObjectFields.content(object).get(ObjectFields.STATUS);
      if (status != null) {
        SchemaValidation.value(
            status,
            schema.path("properties").path(ObjectFields.STATUS),
            errors.at(ObjectFields.STATUS));
      }
    }
  }
}
