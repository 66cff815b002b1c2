package io.hollowmark.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.common.reflect.ClassPath;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.runtime.Teardown;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Runs the benchmarks that the arguments name, or all, and prints their table as Markdown. */
public final class Benchmarks {
  private Benchmarks() {}

  public static void main(String[] names) throws Exception {
    Map<String, Benchmark> all = new TreeMap<>();
    for (ClassPath.ClassInfo found :
        ClassPath.from(Benchmarks.class.getClassLoader())
            .getTopLevelClasses(Benchmarks.class.getPackageName())) {
      if (Benchmark.class.isAssignableFrom(found.load()) && !found.load().isInterface()) {
        Benchmark benchmark =
            found.load().asSubclass(Benchmark.class).getDeclaredConstructor().newInstance();
        all.put(benchmark.name(), benchmark);
      }
    }
    List<String> chosen = names.length == 0 ? List.copyOf(all.keySet()) : List.of(names);
    if (!all.keySet().containsAll(chosen)) {
      System.err.println("the benchmarks are: " + String.join(", ", all.keySet()));
      System.exit(2);
    }
    System.out.println(
        "| Benchmark | Measure | Ours | Peer | Target | Met |\n|---|---|---|---|---|---|");
    for (String name : chosen) {
      try (Teardown teardown = new Teardown()) {
        requireNonNull(all.get(name))
            .run(
                teardown.add(new RealEnvironment()),
                teardown,
                row ->
                    System.out.println(
                        "| "
                            + String.join(
                                " | ",
                                name,
                                row.what(),
                                row.ours(),
                                row.peer(),
                                row.target(),
                                row.target().isEmpty() ? "" : row.met() ? "yes" : "**no**")
                            + " |"));
      }
    }
  }
}
