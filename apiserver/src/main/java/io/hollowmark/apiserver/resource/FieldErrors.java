package io.hollowmark.apiserver.resource;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Ascii;
import com.google.protobuf.Message;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.meta.v1.StatusCause;
import io.hollowmark.k8s.meta.v1.StatusDetails;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.FieldPath;
import io.hollowmark.kube.wire.SemanticEquality;
import io.hollowmark.kube.wire.ToJson;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Gathers what is wrong with an object, field by field, in upstream's categories. */
public final class FieldErrors {
  private static final int MAX_CAUSES = 100;

  private final List<StatusCause> causes;
  private final FieldPath path;

  public FieldErrors() {
    this(new ArrayList<>(0), FieldPath.ROOT);
  }

  private FieldErrors(List<StatusCause> causes, FieldPath path) {
    this.causes = causes;
    this.path = path;
  }

  /** Reports into the same list, about a field further in. */
  public FieldErrors at(String key) {
    return new FieldErrors(causes, path.key(key));
  }

  public FieldErrors at(String key, int index) {
    return at(key).at(index);
  }

  /** About an entry of a map, which upstream writes in brackets. */
  public FieldErrors atKey(String key) {
    return new FieldErrors(causes, FieldPath.ROOT.key(path + "[" + key + "]"));
  }

  public FieldErrors at(int index) {
    return new FieldErrors(causes, path.index(index));
  }

  public void required(String detail) {
    add("FieldValueRequired", "Required value" + (detail.isEmpty() ? "" : ": " + detail));
  }

  public void invalid(Object value, String detail) {
    add("FieldValueInvalid", "Invalid value: " + shown(value) + ": " + detail);
  }

  public void wrongType(Object value, String detail) {
    add("FieldValueTypeInvalid", "Invalid value: " + shown(value) + ": " + detail);
  }

  public void forbidden(String detail) {
    add("FieldValueForbidden", "Forbidden: " + detail);
  }

  public void duplicate(Object value) {
    add("FieldValueDuplicate", "Duplicate value: " + shown(value));
  }

  public void notFound(Object value) {
    add("FieldValueNotFound", "Not found: " + shown(value));
  }

  public void tooLong(long most) {
    add("FieldValueTooLong", "Too long: may not be more than " + most + " bytes");
  }

  public void unsupported(Object value, Collection<?> supported) {
    add(
        "FieldValueNotSupported",
        "Unsupported value: "
            + shown(value)
            + ": supported values: "
            + supported.stream().map(FieldErrors::shown).collect(Collectors.joining(", ")));
  }

  public void oneOf(String value, String... supported) {
    if (!Arrays.asList(supported).contains(value)) {
      unsupported(value, List.of(supported));
    }
  }

  public void syntax(NameFormat syntax, String text) {
    if (!syntax.accepts(text)) {
      invalid(text, syntax.rule());
    }
  }

  /** A name that must be given. */
  public void name(NameFormat syntax, String text) {
    if (text.isEmpty()) {
      required("");
    } else {
      syntax(syntax, text);
    }
  }

  public void notNegative(long value) {
    if (value < 0) {
      invalid(value, "must be greater than or equal to 0");
    }
  }

  public void port(int number) {
    if (number < 1 || number > 65535) {
      invalid(number, "must be between 1 and 65535, inclusive");
    }
  }

  public void labels(Map<String, String> labels) {
    labels.forEach(
        (key, value) -> {
          syntax(NameFormat.QUALIFIED, key);
          syntax(NameFormat.LABEL_VALUE, value);
        });
  }

  public void immutable(Object before, Object after) {
    if ((before instanceof Message one && after instanceof Message other)
        ? !SemanticEquality.deepEqual(one, other)
        : !before.equals(after)) {
      invalid(after, "field is immutable");
    }
  }

  /**
   * Whether a value is missing or has the wrong shape, so that expressions over the object could
   * mislead.
   */
  public boolean hasStructuralError() {
    return causes.stream()
        .map(StatusCause::getReason)
        .anyMatch(
            List.of("FieldValueRequired", "FieldValueTypeInvalid", "FieldValueNotSupported")
                ::contains);
  }

  public boolean isEmpty() {
    return causes.isEmpty();
  }

  /** Throws the 422 that lists the errors, if there are any. */
  public void throwIfAny(Kind<?> kind, String name) {
    if (!causes.isEmpty()) {
      throw toException(kind, name);
    }
  }

  public ApiException toException(Kind<?> kind, String name) {
    List<String> lines =
        causes.stream().map(cause -> cause.getField() + ": " + cause.getMessage()).toList();
    return StatusErrors.about(
        422,
        "Invalid",
        "%s%s \"%s\" is invalid: %s"
            .formatted(
                kind.name(),
                kind.group().isEmpty() ? "" : "." + kind.group(),
                name,
                StatusErrors.aggregate(lines)),
        StatusDetails.newBuilder()
            .setName(name)
            .setGroup(kind.group())
            .setKind(kind.name())
            .addAllCauses(causes));
  }

  /** The 422 for one error. */
  public static ApiException one(Kind<?> kind, String name, Consumer<FieldErrors> report) {
    FieldErrors errors = new FieldErrors();
    report.accept(errors);
    return errors.toException(kind, name);
  }

  private void add(String reason, String message) {
    if (causes.size() < MAX_CAUSES) {
      causes.add(
          StatusCause.newBuilder()
              .setReason(reason)
              .setMessage(message)
              .setField(path.parent() == null ? "<nil>" : path.toString())
              .build());
    }
  }

  private static String shown(Object value) {
    return Ascii.truncate(
        String.valueOf(
            value instanceof Message message
                ? ToJson.message(message)
                : value instanceof String text ? TextNode.valueOf(text) : value),
        1000,
        "...");
  }
}
