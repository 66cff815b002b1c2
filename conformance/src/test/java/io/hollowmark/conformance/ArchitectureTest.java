package io.hollowmark.conformance;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Components meet only through the API. */
class ArchitectureTest {
  @Test
  void eachPartUsesOnlyWhatTheArchitectureAllows() {
    JavaClasses classes =
        new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(
                Stream.of(
                        "kube",
                        "node",
                        "scheduler",
                        "controllers",
                        "front",
                        "apiserver",
                        "proxy",
                        "scale",
                        "cli")
                    .map(part -> "io.hollowmark." + part)
                    .toList());
    Map<String, Set<String>> uses =
        classes.stream()
            .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
            .filter(use -> use.getTargetClass().getPackageName().startsWith("io.hollowmark."))
            .filter(
                use ->
                    !Set.of("k8s", "kube").contains(part(use.getTargetClass()))
                        && !part(use.getTargetClass()).equals(part(use.getOriginClass())))
            .collect(
                groupingBy(
                    use -> part(use.getOriginClass()),
                    mapping(use -> part(use.getTargetClass()), toSet())));

    assertThat(uses).containsOnlyKeys("apiserver", "proxy", "scale", "cli");
    assertThat(uses.get("apiserver")).containsExactly("front");
    assertThat(uses.get("proxy")).containsExactly("front");
    assertThat(uses.get("scale")).doesNotContain("cli");
  }

  private static String part(JavaClass type) {
    return type.getPackageName().split("\\.", -1)[2];
  }
}
