package io.hollowmark.apiserver.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.Option;
import io.hollowmark.apiserver.resource.Parts;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.Scaling;
import io.hollowmark.apiserver.resource.Strategy;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.Unstructured;
import io.hollowmark.kube.object.Kind;
import java.util.EnumSet;
import java.util.List;

/**
 * Turns a CustomResourceDefinition into resources. Its versions share their objects, as under the
 * conversion strategy None.
 */
public final class CustomResources {
  private static final Splitter STEPS = Splitter.on('.').omitEmptyStrings();

  private CustomResources() {}

  /** One for each version, served or not. */
  public static List<Resource<Unstructured>> of(Unstructured definition) {
    JsonNode spec = Parts.content(definition).path("spec");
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
    resource.ruledBy(new SchemaRules(resource.schema(), terminating));
    names.path("shortNames").forEach(name -> resource.alias(name.asText()));
    names.path("categories").forEach(name -> resource.inCategory(name.asText()));
    JsonNode scale = subresources.path("scale");
    if (!steps(scale, "specReplicasPath").isEmpty()) {
      resource.scaled(
          new Scaling(
              steps(scale, "specReplicasPath"),
              steps(scale, "statusReplicasPath"),
              steps(scale, "labelSelectorPath")));
    }
    for (JsonNode field : version.path("selectableFields")) {
      List<String> path = steps(field, "jsonPath");
      resource.field(
          String.join(".", path), object -> Parts.at(Parts.content(object), path).asText(""));
    }
    return resource;
  }

  private static List<String> steps(JsonNode parent, String key) {
    return STEPS.splitToList(parent.path(key).asText(""));
  }

  private record SchemaRules(JsonNode schema, boolean closed) implements Strategy<Unstructured> {
    @Override
    public Unstructured defaults(Unstructured object) {
      ObjectNode content = Parts.content(object);
      Schemas.fill(content, schema);
      return Parts.withContent(object, content);
    }

    @Override
    public Unstructured created(Unstructured object) {
      if (closed) {
        throw new ApiException(
            403, "Forbidden", "create not allowed while custom resource definition is terminating");
      }
      return object;
    }

    @Override
    public void validate(Unstructured object, FieldErrors problems) {
      SchemaChecks.object(Parts.content(object), schema, problems);
    }

    @Override
    public void validateStatus(Unstructured object, FieldErrors problems) {
      JsonNode status = Parts.content(object).get(Parts.STATUS);
      if (status != null) {
        SchemaChecks.value(
            status, schema.path("properties").path(Parts.STATUS), problems.at(Parts.STATUS));
      }
    }
  }
}
