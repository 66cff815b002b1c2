package io.hollowmark.apiserver.write;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Ascii;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import io.hollowmark.apiserver.admission.WriteOptions;
import io.hollowmark.apiserver.apply.FieldManager;
import io.hollowmark.apiserver.catalog.SchemaValidation;
import io.hollowmark.apiserver.catalog.StructuralSchemas;
import io.hollowmark.apiserver.request.Reply;
import io.hollowmark.apiserver.request.RequestInfo;
import io.hollowmark.apiserver.request.User;
import io.hollowmark.apiserver.resource.FieldErrors;
import io.hollowmark.apiserver.resource.ObjectFields;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.apiserver.resource.StatusErrors;
import io.hollowmark.client.ApiException;
import io.hollowmark.client.Call;
import io.hollowmark.k8s.meta.v1.DeleteOptions;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.runtime.Unknown;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.object.ObjectMetas;
import io.hollowmark.kube.patch.JsonPatch;
import io.hollowmark.kube.patch.MergePatch;
import io.hollowmark.kube.patch.PatchType;
import io.hollowmark.kube.patch.StatusChange;
import io.hollowmark.kube.patch.StrategicMerge;
import io.hollowmark.kube.wire.BadField;
import io.hollowmark.kube.wire.BoundedDecoder;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.FromJson;
import io.hollowmark.kube.wire.ToJson;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.runtime.http.Payload;
import io.hollowmark.runtime.http.Request;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A request with its body, which it decodes as the request's options say. */
public final class WriteRequest {
  private static final int MAX_MANAGER_LENGTH = 128;
  private static final ByteString JSON_START = ByteString.copyFromUtf8("{\"");
  private static final List<String> PATCH_TYPES =
      Arrays.stream(PatchType.values()).map(PatchType::contentType).toList();
  private static final List<String> CUSTOM_PATCH_TYPES =
      PATCH_TYPES.stream().filter(type -> !type.equals(PatchType.STRATEGIC.contentType())).toList();

  private final RequestInfo target;
  private final User caller;
  private final Reply reply;
  private final String mediaType;
  private final @Nullable String userAgent;
  private final Payload body;

  public WriteRequest(RequestInfo target, User caller, Request http, Payload body, Reply reply) {
    this.target = target;
    this.caller = caller;
    this.body = body;
    this.reply = reply;
    mediaType = before(';', http.header("content-type"));
    userAgent = http.header("user-agent");
    if (!target.params().isEmpty() || applies()) {
      checkOptions();
    }
  }

  private void checkOptions() {
    FieldErrors errors = new FieldErrors();
    target.params().all("dryRun").forEach(value -> errors.at("dryRun").oneOf(value, "All"));
    errors
        .at("fieldValidation")
        .oneOf(target.param("fieldValidation"), "", "Ignore", "Strict", "Warn");
    if (target.param("fieldManager").length() > MAX_MANAGER_LENGTH) {
      errors.at("fieldManager").tooLong(MAX_MANAGER_LENGTH);
    }
    if (applies() && target.param("fieldManager").isEmpty()) {
      errors.at("fieldManager").required("is required for apply patch");
    }
    if (target.verb() == Call.Verb.PATCH && !applies() && target.params().has("force")) {
      errors.at("force").forbidden("may not be specified for non-apply patch");
    }
    if (!errors.isEmpty()) {
      throw refusal(errors);
    }
  }

  public RequestInfo target() {
    return target;
  }

  public User caller() {
    return caller;
  }

  public Reply reply() {
    return reply;
  }

  public boolean dryRun() {
    return target.params().has("dryRun");
  }

  WriteOptions options() {
    return new WriteOptions(
        caller, target.subresource(), dryRun(), reply::warn, reply::waitedForWebhook, false);
  }

  /** The caller's user agent, without its version. */
  String program() {
    return before('/', userAgent);
  }

  boolean applies() {
    return target.verb() == Call.Verb.PATCH && mediaType.equals(PatchType.APPLY.contentType());
  }

  <T extends Message> FieldManager<T> fieldManager(Resource<T> resource, Instant now) {
    String manager =
        target.param("fieldManager").isEmpty()
            ? Ascii.truncate(program(), MAX_MANAGER_LENGTH, "")
            : target.param("fieldManager");
    return new FieldManager<>(resource, manager, target.subresource(), now);
  }

  /** The object with this write in its {@code managedFields}, if it keeps those. */
  <T extends Message> T recorded(Resource<T> resource, @Nullable T before, T after, Instant now) {
    boolean wanted =
        FieldManager.tracked(after)
            || (before == null
                ? target.params().has("fieldManager")
                : FieldManager.tracked(before));
    return wanted ? fieldManager(resource, now).recorded(before, after) : after;
  }

  /**
   * What an apply sent. Whatever {@code fieldValidation} says, it may hold only fields that the
   * kind has.
   */
  ObjectNode configuration(Kind<?> kind, JsonNode schema) {
    ObjectNode tree = objectTree();
    if (!tree.hasNonNull("apiVersion") || !tree.hasNonNull("kind")) {
      throw new BadInput("an applied configuration must name its apiVersion and kind");
    }
    checkType(kind, tree.get("apiVersion").asText(), tree.get("kind").asText());
    try {
      read(kind, schema, tree);
      SchemaValidation.types(tree, schema, FieldPath.ROOT);
    } catch (BadField misfit) {
      // Upstream's code, although the fault is the caller's.
      throw new ApiException(
          500, "", "failed to create typed patch object: " + misfit.getMessage());
    }
    if (!(tree.get("metadata") instanceof ObjectNode)) {
      tree.putObject("metadata");
    }
    tree.withObjectProperty("metadata").putIfAbsent("name", TextNode.valueOf(target.name()));
    return tree;
  }

  /** The whole object that the body holds. */
  public <T extends Message> T object(Kind<T> kind) {
    return object(kind, MissingNode.getInstance());
  }

  <T extends Message> T object(Kind<T> kind, JsonNode schema) {
    if (mediaType.equals(Envelope.CONTENT_TYPE) && kind.typed()) {
      if (body.value() instanceof Message sent && kind.holds(sent)) {
        return kind.cast(sent);
      }
      Unknown envelope = Envelope.open(body.bytes());
      checkType(kind, envelope.getTypeMeta().getApiVersion(), envelope.getTypeMeta().getKind());
      return BoundedDecoder.protobuf(kind, envelope.getRaw());
    }
    if (!mediaType.isEmpty() && !mediaType.equals(Reply.JSON) && !mediaType.equals(Reply.YAML)) {
      throw kind.typed()
          ? StatusErrors.wrongMedia(Reply.JSON, Reply.YAML, Envelope.CONTENT_TYPE)
          : StatusErrors.wrongMedia(Reply.JSON, Reply.YAML);
    }
    return read(kind, schema, tree());
  }

  /** The object after the patch that the body holds. */
  <T extends Message> T patched(Kind<T> kind, JsonNode schema, T object) {
    if (body.value() instanceof StatusChange change && change.appliesTo(object)) {
      return ObjectFields.withStatus(kind, object, change.after());
    }
    try {
      if (mediaType.equals(PatchType.STRATEGIC.contentType()) && kind.typed()) {
        return reporting(unknown -> StrategicMerge.apply(object, objectTree(), reader(unknown)));
      }
      JsonNode tree = ToJson.object(kind, object);
      return read(
          kind,
          schema,
          BoundedDecoder.checked(
              mediaType.equals(PatchType.JSON.contentType())
                  ? JsonPatch.apply(tree, tree())
                  : MergePatch.apply(tree, objectTree())));
    } catch (JsonPatch.TooManyOperations e) {
      throw new ApiException(413, "RequestEntityTooLarge", String.valueOf(e.getMessage()));
    } catch (JsonPatch.Misfit e) {
      throw new ApiException(
          422, "Invalid", "the patch does not fit the object: " + e.getMessage());
    } catch (BadField e) {
      throw FieldErrors.one(
          kind,
          target.name(),
          errors -> errors.at("patch").invalid("", String.valueOf(e.getMessage())));
    }
  }

  /**
   * Refuses a patch type that the resource does not take. No list in a definition has a merge key,
   * so there a strategic patch is a merge patch.
   */
  void checkPatchType(Resource<?> resource) {
    List<String> taken = resource.custom() ? CUSTOM_PATCH_TYPES : PATCH_TYPES;
    if (!taken.contains(mediaType)) {
      throw StatusErrors.wrongMedia(taken.toArray(String[]::new));
    }
  }

  /** From the body or, without one, from the query. */
  DeleteOptions deleteOptions() {
    if (body.size() > 0) {
      return object(Kinds.DELETE_OPTIONS);
    }
    DeleteOptions.Builder options =
        DeleteOptions.newBuilder().addAllDryRun(target.params().all("dryRun"));
    if (!target.param("gracePeriodSeconds").isEmpty()) {
      options.setGracePeriodSeconds(target.number("gracePeriodSeconds", 0));
    }
    if (!target.param("propagationPolicy").isEmpty()) {
      options.setPropagationPolicy(target.param("propagationPolicy"));
    }
    if (!target.param("orphanDependents").isEmpty()) {
      options.setOrphanDependents(target.flag("orphanDependents"));
    }
    return options.build();
  }

  /**
   * The object in the namespace of the URL. Refuses one that names another namespace or, where the
   * URL has a name, another name.
   */
  <T extends Message> T placed(T object) {
    ObjectMeta metadata = ObjectMetas.of(object);
    if (!target.name().isEmpty() && !metadata.getName().equals(target.name())) {
      throw new BadInput(
          "the name of the object ("
              + metadata.getName()
              + ") does not match the name on the URL ("
              + target.name()
              + ")");
    }
    if (metadata.getNamespace().equals(target.namespace())) {
      return object;
    }
    if (!metadata.getNamespace().isEmpty() && !target.namespace().isEmpty()) {
      throw new BadInput(
          "the namespace of the provided object does not match the namespace sent on the request");
    }
    return ObjectMetas.edit(object, out -> out.setNamespace(target.namespace()));
  }

  /** Decodes a tree, and takes the keys that the schema lacks out of it. */
  @CanIgnoreReturnValue
  private <T extends Message> T read(Kind<T> kind, JsonNode schema, JsonNode tree) {
    if (!tree.isObject()) {
      throw new BadInput("the body must be a " + kind + " object");
    }
    checkType(kind, tree.path("apiVersion").asText(""), tree.path("kind").asText(""));
    return reporting(
        unknown -> {
          if (schema.isObject()) {
            StructuralSchemas.prune(tree, schema, unknown);
          }
          return reader(unknown).object(kind, tree);
        });
  }

  private ObjectNode objectTree() {
    if (!(tree() instanceof ObjectNode tree)) {
      throw new BadInput("the patch must be an object");
    }
    return tree;
  }

  private JsonNode tree() {
    // Most applies are JSON, whose tabs and escapes YAML 1.1 does not all know.
    return mediaType.endsWith("yaml") && !(applies() && body.bytes().startsWith(JSON_START))
        ? BoundedDecoder.checked(
            documents().stream().findFirst().map(Value::toJson).orElse(MissingNode.getInstance()))
        : BoundedDecoder.json(body.bytes(), strict());
  }

  private List<Value> documents() {
    List<Value> documents = YamlFile.parseAll("body", body.bytes().toByteArray());
    if (documents.size() > 1) {
      throw documents.get(1).error("a second document starts here, but a request holds one");
    }
    return documents;
  }

  private boolean strict() {
    return target.param("fieldValidation").equals("Strict");
  }

  private static FromJson reader(Consumer<FieldPath> unknown) {
    return new FromJson((path, valid) -> unknown.accept(path));
  }

  /**
   * Refuses the unknown keys that the decoder meets, or warns of them, as {@code fieldValidation}
   * says.
   */
  private <T> T reporting(Function<Consumer<FieldPath>, T> decode) {
    List<FieldPath> unknown = new ArrayList<>(0);
    T object = decode.apply(unknown::add);
    if (unknown.isEmpty() || (target.param("fieldValidation").equals("Ignore") && !applies())) {
      return object;
    }
    List<String> lines =
        unknown.stream().limit(100).map(path -> "unknown field \"" + path + "\"").toList();
    if (strict() || applies()) {
      String message = "strict decoding error: " + String.join(", ", lines);
      throw target.verb() == Call.Verb.PATCH
          ? new BadField(FieldPath.ROOT, message)
          : new BadInput(message);
    }
    lines.stream().forEach(reply::warn);
    return object;
  }

  private static void checkType(Kind<?> kind, String apiVersion, String name) {
    // DeleteOptions belong to every group, and an Eviction is still sent as v1beta1.
    boolean anyVersion = kind.equals(Kinds.DELETE_OPTIONS) || kind.equals(Kinds.EVICTION);
    if ((!name.isEmpty() && !name.equals(kind.name()))
        || (!anyVersion && !apiVersion.isEmpty() && !apiVersion.equals(kind.apiVersion()))) {
      throw new BadInput(
          "the body holds "
              + apiVersion
              + " "
              + name
              + ", but the URL is for "
              + kind.apiVersion()
              + " "
              + kind);
    }
  }

  private ApiException refusal(FieldErrors errors) {
    return errors.toException(
        StatusErrors.options(
            switch (target.verb()) {
              case POST -> "CreateOptions";
              case PUT -> "UpdateOptions";
              case PATCH -> "PatchOptions";
              default -> "DeleteOptions";
            }),
        "");
  }

  private static String before(char end, @Nullable String header) {
    int at = header == null ? -1 : header.indexOf(end);
    return header == null ? "" : (at < 0 ? header : header.substring(0, at)).strip();
  }
}
