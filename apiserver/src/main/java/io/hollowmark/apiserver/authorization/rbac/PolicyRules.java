package io.hollowmark.apiserver.authorization.rbac;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import io.hollowmark.apiserver.authorization.Attributes;
import io.hollowmark.client.ApiException;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What RBAC's rules allow. Pure functions. */
public final class PolicyRules {
  /** The most combinations of verb, group, resource and name that {@link #notCovered} takes. */
  private static final int MAX_PERMISSIONS = 100_000;

  private PolicyRules() {}

  public static boolean allows(PolicyRule rule, Attributes request) {
    return has(rule.getVerbsList(), request.verb())
        && (request.resource().isEmpty()
            ? hasPath(rule, request.path())
            : has(rule.getApiGroupsList(), request.group())
                && hasResource(rule, request.resourcePath())
                && (rule.getResourceNamesCount() == 0
                    || rule.getResourceNamesList().contains(request.name())));
  }

  /**
   * What {@code wanted} allows and {@code held} does not, as the sorted lines of upstream's
   * message.
   */
  public static SortedSet<String> notCovered(List<PolicyRule> held, List<PolicyRule> wanted) {
    double permissions =
        wanted.stream()
            .mapToDouble(
                rule ->
                    rule.getVerbsCount()
                        * (rule.getNonResourceURLsCount()
                            + (double) rule.getApiGroupsCount()
                                * rule.getResourcesCount()
                                * Math.max(1, rule.getResourceNamesCount())))
            .sum();
    if (permissions > MAX_PERMISSIONS) {
      throw new ApiException(
          413,
          "RequestEntityTooLarge",
          "a role of more than "
              + MAX_PERMISSIONS
              + " permissions needs the verb escalate or bind");
    }
    Map<String, List<String>> verbsByTarget = new LinkedHashMap<>();
    SortedSet<String> lines = new TreeSet<>();
    for (PolicyRule rule : wanted) {
      for (String verb : rule.getVerbsList()) {
        List<PolicyRule> withVerb =
            held.stream().filter(own -> has(own.getVerbsList(), verb)).toList();
        for (List<String> target :
            Lists.cartesianProduct(rule.getApiGroupsList(), rule.getResourcesList())) {
          List<PolicyRule> onResource =
              withVerb.stream()
                  .filter(
                      own ->
                          has(own.getApiGroupsList(), target.get(0))
                              && hasResource(own, target.get(1)))
                  .toList();
          if (onResource.stream().anyMatch(own -> own.getResourceNamesCount() == 0)) {
            continue;
          }
          String resource =
              "APIGroups:[\"%s\"], Resources:[\"%s\"]".formatted(target.get(0), target.get(1));
          Stream<String> missing =
              rule.getResourceNamesCount() == 0
                  ? Stream.of(resource)
                  : rule.getResourceNamesList().stream()
                      .filter(
                          name ->
                              onResource.stream()
                                  .noneMatch(own -> own.getResourceNamesList().contains(name)))
                      .map(name -> resource + ", ResourceNames:[\"" + name + "\"]");
          missing.forEach(
              each -> verbsByTarget.computeIfAbsent(each, unused -> new ArrayList<>()).add(verb));
        }
        rule.getNonResourceURLsList().stream()
            .filter(path -> withVerb.stream().noneMatch(own -> hasPath(own, path)))
            .forEach(
                path ->
                    lines.add("{NonResourceURLs:[\"%s\"], Verbs:[\"%s\"]}".formatted(path, verb)));
      }
    }
    verbsByTarget.forEach(
        (target, verbs) -> lines.add("{" + target + ", Verbs:" + quoted(verbs) + "}"));
    return lines;
  }

  /** As Go prints a list of strings with {@code %q}. */
  public static String quoted(List<String> values) {
    return values.stream().map(value -> '"' + value + '"').collect(joining(" ", "[", "]"));
  }

  private static boolean has(List<String> values, String value) {
    return values.contains("*") || values.contains(value);
  }

  private static boolean hasResource(PolicyRule rule, String resourcePath) {
    int slash = resourcePath.indexOf('/');
    return has(rule.getResourcesList(), resourcePath)
        || (slash >= 0 && rule.getResourcesList().contains("*" + resourcePath.substring(slash)));
  }

  private static boolean hasPath(PolicyRule rule, String path) {
    return rule.getNonResourceURLsList().stream()
        .anyMatch(
            own ->
                own.equals(path)
                    || (own.endsWith("*")
                        && path.startsWith(CharMatcher.is('*').trimTrailingFrom(own))));
  }
}
