package io.hollowmark.proxy;

import com.google.common.base.Ascii;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.kube.select.Glob;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which requests a route or a fault is for. An empty list matches everything. */
public final class Match {
  static final MapSchema FORM =
      new MapSchema()
          .key("users", MapSchema.Type.TEXTS, "Callers' names, as globs")
          .key(
              "resources",
              MapSchema.Type.TEXTS,
              "Such as pods, nodes/status or deployments.apps; a resource includes its subresources")
          .key("namespaces", MapSchema.Type.TEXTS, "Globs; \"\" is no namespace");

  private static final Pattern RESOURCE =
      Pattern.compile("([a-z0-9-]+)(?:\\.([a-z0-9.-]+))?(?:/([a-z0-9-]+))?");

  private record Resource(String plural, @Nullable String group, @Nullable String subresource) {
    boolean includes(RequestAttributes attributes) {
      return plural.equals(attributes.resource())
          && (group == null || group.equals(attributes.group()))
          && (subresource == null || subresource.equals(attributes.subresource()));
    }
  }

  public static final Match EVERYTHING = new Match(List.of(), List.of(), List.of(), List.of());

  private final List<Glob> users;
  private final List<Resource> resources;
  private final List<Glob> namespaces;
  private final List<String> verbs;

  private Match(
      List<Glob> users, List<Resource> resources, List<Glob> namespaces, List<String> verbs) {
    this.users = users;
    this.resources = resources;
    this.namespaces = namespaces;
    this.verbs = verbs;
  }

  public static Match of(List<String> users, List<String> resources, List<String> namespaces) {
    return new Match(
        users.stream().map(Glob::new).toList(),
        resources.stream().map(Match::resource).toList(),
        namespaces.stream().map(Glob::new).toList(),
        List.of());
  }

  /** Reads whichever of the match keys are there. */
  public static Match read(Value keys) {
    return new Match(
        each(keys, "users", item -> item.parse(Glob::new)),
        each(keys, "resources", item -> item.parse(Match::resource)),
        each(keys, "namespaces", item -> item.parse(Glob::new)),
        each(keys, "verbs", item -> item.oneOf(RequestAttributes.VERBS.toArray(String[]::new))));
  }

  public boolean matchesEverything() {
    return users.isEmpty() && resources.isEmpty() && namespaces.isEmpty() && verbs.isEmpty();
  }

  boolean matches(RequestAttributes attributes) {
    return (verbs.isEmpty() || verbs.contains(attributes.verb()))
        && any(resources, resource -> resource.includes(attributes))
        && any(users, user -> user.matches(attributes.user()))
        && any(namespaces, namespace -> matchesNamespace(namespace, attributes.namespace()));
  }

  /** Only the empty pattern matches a request without a namespace; {@code *} does not. */
  private static boolean matchesNamespace(Glob pattern, String namespace) {
    return namespace.isEmpty() ? pattern.pattern().isEmpty() : pattern.matches(namespace);
  }

  private static <T> boolean any(List<T> choices, Predicate<T> test) {
    return choices.isEmpty() || choices.stream().anyMatch(test);
  }

  private static <T> List<T> each(Value keys, String key, Function<Value, T> read) {
    Value list = keys.get(key);
    if (keys.map().containsKey(key) && list.list().isEmpty()) {
      throw list.error(
          key + ": an empty list would match nothing; leave the key out to match everything");
    }
    return list.list().stream().map(read).toList();
  }

  /** Any plural may be a custom resource's, so only what is surely a slip is refused. */
  private static Resource resource(String text) {
    String first = text.split("[./]", 2)[0];
    Optional<String> plural =
        Kinds.stored().stream()
            .filter(
                kind -> Ascii.equalsIgnoreCase(kind.name(), first) && !kind.plural().equals(first))
            .map(Kind::plural)
            .findFirst();
    Matcher parts = RESOURCE.matcher(text);
    if (plural.isPresent() || !parts.matches()) {
      throw new BadInput(
          "\""
              + text
              + "\" is not a resource: write the plural in lower case, such as "
              + plural.orElse("pods or nodes/status"));
    }
    return new Resource(parts.group(1), parts.group(2), parts.group(3));
  }
}
