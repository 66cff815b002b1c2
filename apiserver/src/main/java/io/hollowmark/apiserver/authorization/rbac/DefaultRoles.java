package io.hollowmark.apiserver.authorization.rbac;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.io.Resources;
import com.google.protobuf.Message;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import io.hollowmark.k8s.rbac.v1.ClusterRole;
import io.hollowmark.k8s.rbac.v1.ClusterRoleBinding;
import io.hollowmark.k8s.rbac.v1.PolicyRule;
import io.hollowmark.k8s.rbac.v1.Role;
import io.hollowmark.k8s.rbac.v1.RoleBinding;
import io.hollowmark.k8s.rbac.v1.RoleRef;
import io.hollowmark.k8s.rbac.v1.Subject;
import io.hollowmark.kube.object.ObjectMetas;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The roles and bindings that every cluster starts with. {@code default-roles.txt} states them and
 * explains its form.
 */
public final class DefaultRoles {
  private static final String GROUP = "rbac.authorization.k8s.io";
  private static final String AGGREGATE_TO = GROUP + "/aggregate-to-";
  private static final Splitter COMMAS = Splitter.on(',');

  public static final List<Message> ALL = read();

  private DefaultRoles() {}

  /** The rules of one of the ClusterRoles. */
  public static List<PolicyRule> rulesOf(String name) {
    return ALL.stream()
        .filter(each -> each instanceof ClusterRole && ObjectMetas.of(each).getName().equals(name))
        .map(each -> ((ClusterRole) each).getRulesList())
        .findFirst()
        .orElseThrow();
  }

  private static List<Message> read() {
    List<String> lines;
    try {
      lines =
          Resources.readLines(
              Resources.getResource(DefaultRoles.class, "default-roles.txt"), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<RoleBlock> blocks = new ArrayList<>();
    for (String line : lines) {
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(line);
      if (line.startsWith(" ")) {
        blocks.get(blocks.size() - 1).add(words);
      } else {
        blocks.add(new RoleBlock(words.get(0).equals("controller"), words.get(1)));
      }
    }
    ImmutableList.Builder<Message> objects = ImmutableList.builder();
    blocks.forEach(block -> block.addTo(objects));
    return objects.build();
  }

  /** One role of the file, with its binding. */
  private static final class RoleBlock {
    private final String namespace;
    private final String name;
    private final ClusterRole.Builder role = ClusterRole.newBuilder();
    private String bindingName;
    private @Nullable List<Subject> subjects;

    RoleBlock(boolean controller, String key) {
      int slash = key.indexOf('/');
      namespace = key.substring(0, Math.max(0, slash));
      name = controller ? "system:controller:" + key : key.substring(slash + 1);
      bindingName = name;
      subjects = controller ? List.of(subject("account:kube-system/" + key)) : null;
      role.setMetadata(metadata(name));
    }

    void add(List<String> words) {
      switch (words.get(0)) {
        case "to" -> subjects = words.stream().skip(1).map(DefaultRoles::subject).toList();
        case "as" -> bindingName = words.get(1);
        case "joins" -> role.getMetadataBuilder().putLabels(AGGREGATE_TO + words.get(1), "true");
        case "gathers" ->
            role.getAggregationRuleBuilder()
                .addClusterRoleSelectorsBuilder()
                .putMatchLabels(AGGREGATE_TO + name, "true");
        default -> role.addRules(rule(words));
      }
    }

    void addTo(ImmutableList.Builder<Message> objects) {
      boolean global = namespace.isEmpty();
      objects.add(
          global
              ? role.build()
              : Role.newBuilder()
                  .setMetadata(role.getMetadata())
                  .addAllRules(role.getRulesList())
                  .build());
      if (subjects != null) {
        RoleRef.Builder reference =
            RoleRef.newBuilder()
                .setApiGroup(GROUP)
                .setKind(global ? "ClusterRole" : "Role")
                .setName(name);
        objects.add(
            global
                ? ClusterRoleBinding.newBuilder()
                    .setMetadata(metadata(bindingName))
                    .setRoleRef(reference)
                    .addAllSubjects(subjects)
                    .build()
                : RoleBinding.newBuilder()
                    .setMetadata(metadata(bindingName))
                    .setRoleRef(reference)
                    .addAllSubjects(subjects)
                    .build());
      }
    }

    private ObjectMeta.Builder metadata(String objectName) {
      return ObjectMetas.named(namespace, objectName).toBuilder()
          .putLabels("kubernetes.io/bootstrapping", "rbac-defaults")
          .putAnnotations("rbac.authorization.kubernetes.io/autoupdate", "true");
    }
  }

  private static PolicyRule.Builder rule(List<String> words) {
    String verbs =
        words
            .get(0)
            .replace("read", "get,list,watch")
            .replace("write", "create,delete,deletecollection,patch,update");
    PolicyRule.Builder rule =
        PolicyRule.newBuilder().addAllVerbs(new TreeSet<>(COMMAS.splitToList(verbs)));
    if (words.size() == 2) {
      return rule.addAllNonResourceURLs(COMMAS.split(words.get(1)));
    }
    COMMAS
        .split(words.get(1))
        .forEach(group -> rule.addApiGroups(group.equals("core") ? "" : group));
    return rule.addAllResources(COMMAS.split(words.get(2)))
        .addAllResourceNames(words.size() > 3 ? COMMAS.split(words.get(3)) : List.of());
  }

  private static Subject subject(String word) {
    String name = word.substring(word.indexOf(':') + 1);
    int slash = name.indexOf('/');
    return word.startsWith("account:")
        ? Subject.newBuilder()
            .setKind("ServiceAccount")
            .setNamespace(name.substring(0, slash))
            .setName(name.substring(slash + 1))
            .build()
        : Subject.newBuilder()
            .setKind(word.startsWith("user:") ? "User" : "Group")
            .setApiGroup(GROUP)
            .setName(name)
            .build();
  }
}
