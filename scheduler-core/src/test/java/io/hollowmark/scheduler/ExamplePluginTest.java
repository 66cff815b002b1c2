package io.hollowmark.scheduler;

import static io.hollowmark.scheduler.NodeDraft.node;
import static io.hollowmark.scheduler.PodDraft.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.scheduler.plugin.PluginFactory;
import io.hollowmark.testkit.Outside;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds {@code examples/power-budget} as its users do, and loads the jar. */
class ExamplePluginTest {
  private static final Path EXAMPLE = Outside.root().resolve("examples/power-budget");
  private static final String RACK = "example.com/rack";
  private static final String WATTS = "example.com/watts";

  @TempDir static Path folder;
  private static List<PluginFactory> plugins;

  @BeforeAll
  static void build() {
    run(
        "javac",
        "-proc:none",
        "-Werror",
        "-cp",
        System.getProperty("java.class.path"),
        "-d",
        folder.resolve("classes"),
        EXAMPLE.resolve("src/example/PowerBudget.java"),
        EXAMPLE.resolve("src/example/PowerBudgetFactory.java"));
    run(
        "jar",
        "cf",
        folder.resolve("power budget.jar"),
        "-C",
        folder.resolve("classes"),
        ".",
        "-C",
        EXAMPLE.resolve("resources"),
        ".");
    plugins = PluginPath.load(List.of(folder.resolve("power budget.jar")));
  }

  @Test
  void podWaitsUntilItsRackHasPowerAgain() {
    Rig rig = configured().put(node("a").label(RACK, "r1"), node("b").label(RACK, "r1"));
    rig.put(pod("first").label(WATTS, "600"), pod("second").label(WATTS, "600"), pod("undeclared"));
    assertThat(rig.bound).containsOnlyKeys("first", "undeclared");
    assertThat(rig.message("second"))
        .startsWith("0/2 nodes are available: 2 node(s) were in a rack without enough power.");

    assertThat(rig.delete("first").bound).containsKey("second");
  }

  @Test
  void scoreCarriesTheConfiguredWeight() {
    Rig rig = configured().put(node("a"), node("b")).put(pod("old").label(WATTS, "400").on("a"));
    assertThat(rig.scores("PowerBudget", pod("new").label(WATTS, "100")))
        .isEqualTo(Map.of("a", 5 * 60L, "b", 5 * 100L));
  }

  @Test
  void preemptionFreesPower() {
    Rig rig =
        configured()
            .put(node("a"))
            .put(
                pod("hungry").label(WATTS, "900").on("a"),
                pod("modest").label(WATTS, "100").on("a"));
    assertThat(rig.put(pod("urgent").label(WATTS, "500").priority(10)).evicted)
        .containsExactly("hungry");
  }

  @Test
  void withoutAConfigurationThePluginIsEnabled() {
    Rig rig =
        new Rig(SchedulerSettings.enabling(plugins))
            .put(node("a"))
            .put(pod("typo").label(WATTS, "lots"));
    assertThat(rig.message("typo")).contains("example.com/watts must be a whole number");
  }

  @Test
  void foldersServeAsWellAsAJar() {
    assertThat(PluginPath.load(List.of(folder.resolve("classes"), EXAMPLE.resolve("resources"))))
        .map(PluginFactory::name)
        .containsExactly("PowerBudget");
  }

  @Test
  void pathWithoutAWorkingPluginIsRefused() {
    assertThatThrownBy(() -> PluginPath.load(List.of(folder.resolve("classes"))))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("META-INF/services");
    assertThatThrownBy(() -> PluginPath.load(List.of(EXAMPLE.resolve("resources"))))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("example.PowerBudgetFactory");
    assertThatThrownBy(() -> PluginPath.load(List.of(folder.resolve("absent.jar"))))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("absent.jar");
  }

  @Test
  void fileThatIsNoJarIsRefusedBesideAGoodOne() throws IOException {
    Path broken = Files.writeString(folder.resolve("broken.jar"), "<html>404</html>");
    assertThatThrownBy(() -> PluginPath.load(List.of(folder.resolve("power budget.jar"), broken)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("broken.jar: not a jar");
  }

  private static Rig configured() {
    return new Rig(
        SchedulerSettings.read(YamlFile.read(EXAMPLE.resolve("scheduler.yaml")), plugins));
  }

  private static void run(String tool, Object... arguments) {
    StringWriter output = new StringWriter();
    int code =
        ToolProvider.findFirst(tool)
            .orElseThrow()
            .run(
                new PrintWriter(output),
                new PrintWriter(output),
                Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
    assertThat(code).as("%s", output).isZero();
  }
}
