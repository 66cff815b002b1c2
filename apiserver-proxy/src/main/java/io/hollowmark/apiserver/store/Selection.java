package io.hollowmark.apiserver.store;

import io.hollowmark.kube.select.Selector;
import org.jspecify.annotations.Nullable;

/** The objects that one list or watch asks for. The namespace is among the fields. */
public record Selection(Selector labels, Selector fields) {
  public boolean matches(@Nullable Entry entry) {
    return entry != null && fields.matches(entry.fields()) && labels.matches(entry.labels());
  }
}
