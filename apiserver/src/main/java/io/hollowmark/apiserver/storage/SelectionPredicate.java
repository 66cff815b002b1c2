package io.hollowmark.apiserver.storage;

import io.hollowmark.kube.select.Requirement;
import io.hollowmark.kube.select.Selector;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The objects that one list or watch asks for.
 *
 * @param namespace empty for all
 * @param decoded reads a field that is not among an entry's selectable fields
 */
public record SelectionPredicate(
    String namespace, Selector labels, Selector fields, BiFunction<Entry, String, String> decoded) {
  public static final String NAME = "metadata.name";
  public static final String NAMESPACE = "metadata.namespace";
  public static final String NODE = "spec.nodeName";

  public static SelectionPredicate in(String namespace) {
    return new SelectionPredicate(
        namespace, Selector.EVERYTHING, Selector.EVERYTHING, (entry, field) -> "");
  }

  public boolean matches(@Nullable Entry entry) {
    if (entry == null
        || !inNamespace(entry.key())
        || !labels.matches(entry.selectable().labels())) {
      return false;
    }
    for (Requirement requirement : fields.requirements()) {
      if (!requirement.accepts(field(entry, requirement.key()))) {
        return false;
      }
    }
    return true;
  }

  String field(Entry entry, String field) {
    return switch (field) {
      case NAME -> entry.name();
      case NAMESPACE -> entry.namespace();
      default -> {
        String kept = entry.selectable().fields().get(field);
        yield kept != null ? kept : decoded.apply(entry, field);
      }
    };
  }

  private boolean inNamespace(String key) {
    return namespace.isEmpty()
        || (key.startsWith(namespace) && key.startsWith("/", namespace.length()));
  }
}
