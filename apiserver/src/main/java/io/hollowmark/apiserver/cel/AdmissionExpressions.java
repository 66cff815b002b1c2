package io.hollowmark.apiserver.cel;

import com.google.common.collect.Streams;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Compiles the expressions of admission policies and webhooks, with the variables that each may
 * use.
 */
public final class AdmissionExpressions {
  public static final String VARIABLE_PREFIX = "variables.";

  private static final List<String> OF_REQUEST =
      List.of("object", "oldObject", "request", "authorizer", "authorizer.requestResource");

  private AdmissionExpressions() {}

  public static Expression ofWebhook(String text) {
    return Expression.compile(text, OF_REQUEST);
  }

  /** It may also use the policy's own variables of these names. */
  public static Expression ofPolicy(String text, Collection<String> variables) {
    return Expression.compile(
        text,
        Streams.concat(
                OF_REQUEST.stream(),
                Stream.of("params", "namespaceObject"),
                variables.stream().map(name -> VARIABLE_PREFIX + name))
            .distinct()
            .toList());
  }
}
