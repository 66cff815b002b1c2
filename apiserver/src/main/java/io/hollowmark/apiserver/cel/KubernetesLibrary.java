package io.hollowmark.apiserver.cel;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelOptions;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import io.hollowmark.apiserver.authorization.Decision;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.object.Quantities;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * CEL as kube-apiserver offers it: the standard extensions, and Kubernetes' functions for lists,
 * regular expressions, quantities and authorization.
 */
final class KubernetesLibrary {
  /** Upstream's functions that are absent here. */
  static final Set<String> MISSING =
      ImmutableSet.of(
          "semver",
          "isSemver",
          "format",
          "named",
          "validate",
          "ip.isCanonical",
          "isCanonical",
          "labelSelector",
          "getQuery",
          "quote");

  static final Cel CEL = build();

  private record QuantityValue(BigDecimal amount) {
    QuantityValue {
      amount = amount.stripTrailingZeros();
    }
  }

  private KubernetesLibrary() {}

  // The planner runtime cannot add overloads to a function that CEL has already, as indexOf and
  // string need.
  @SuppressWarnings("deprecation")
  private static Cel build() {
    CelOptions options =
        CelOptions.current()
            .enableHeterogeneousNumericComparisons(true)
            .enableOptionalSyntax(true)
            .enableReservedIds(false)
            .build();
    CelBuilder cel =
        CelFactory.legacyCelBuilder()
            .setOptions(options)
            .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
            .addCompilerLibraries(
                CelExtensions.strings(),
                CelExtensions.optional(),
                CelExtensions.sets(),
                CelExtensions.lists(),
                CelExtensions.comprehensions())
            .addRuntimeLibraries(
                CelExtensions.strings(),
                CelExtensions.optional(),
                CelExtensions.sets(),
                CelExtensions.lists(),
                CelExtensions.comprehensions());
    FunctionTable table = new FunctionTable();
    lists(table);
    regularExpressions(table);
    quantities(table);
    authorization(table);
    NetworkFunctions.addTo(table);
    table.addTo(cel);
    return cel.build();
  }

  /** Whether the parser takes the text. */
  static boolean parses(Function<String, ?> parser, String text) {
    try {
      return parser.apply(text) != null;
    } catch (BadInput | IllegalArgumentException refused) {
      return false;
    }
  }

  private static void lists(FunctionTable table) {
    table.member(
        "isSorted",
        List.class,
        list -> Comparators.isInOrder((List<?>) list, KubernetesLibrary::compare));
    table.member(
        "min",
        List.class,
        list ->
            ((List<?>) list)
                .stream()
                    .min(KubernetesLibrary::compare)
                    .orElseThrow(() -> new IllegalArgumentException("min called on empty list")));
    table.member(
        "max",
        List.class,
        list ->
            ((List<?>) list)
                .stream()
                    .max(KubernetesLibrary::compare)
                    .orElseThrow(() -> new IllegalArgumentException("max called on empty list")));
    table.member(
        "sum",
        List.class,
        list ->
            ((List<?>) list)
                .stream().map(Object.class::cast).reduce(KubernetesLibrary::add).orElse(0L));
    table.member(
        "indexOf",
        List.class,
        Object.class,
        (list, value) -> (long) ((List<?>) list).indexOf(value));
    table.member(
        "lastIndexOf",
        List.class,
        Object.class,
        (list, value) -> (long) ((List<?>) list).lastIndexOf(value));
  }

  @SuppressWarnings(
      "unchecked") // Elements of different types fail the evaluation, as they do upstream.
  private static int compare(Object one, Object other) {
    return ((Comparable<Object>) one).compareTo(other);
  }

  private static Object add(Object one, Object other) {
    if (one instanceof Duration left) {
      return left.plus((Duration) other);
    }
    if (one instanceof Long left && other instanceof Long right) {
      return Math.addExact(left, right);
    }
    return ((Number) one).doubleValue() + ((Number) other).doubleValue();
  }

  private static void regularExpressions(FunctionTable table) {
    table.member(
        "find",
        String.class,
        String.class,
        (text, pattern) -> Iterables.getFirst(findAll(text, pattern, 1), ""));
    table.member(
        "findAll", String.class, String.class, (text, pattern) -> findAll(text, pattern, -1));
    table.add(
        "findAll",
        true,
        List.of(String.class, String.class, Long.class),
        values -> findAll((String) values[0], (String) values[1], (Long) values[2]));
  }

  private static List<String> findAll(String text, String pattern, long limit) {
    List<String> found = new ArrayList<>();
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    while (found.size() != limit && matcher.find()) {
      found.add(matcher.group());
    }
    return found;
  }

  private static void quantities(FunctionTable table) {
    Class<QuantityValue> type = QuantityValue.class;
    table.global(
        "quantity",
        String.class,
        text -> new QuantityValue(Quantities.amount(Quantities.parse(text))));
    table.global("isQuantity", String.class, text -> parses(Quantities::parse, text));
    table.global("sign", type, value -> (long) value.amount.signum());
    table.member(
        "isInteger",
        type,
        value -> value.amount.scale() <= 0 && value.amount.toBigInteger().bitLength() < Long.SIZE);
    table.member("asInteger", type, value -> value.amount.longValueExact());
    table.member("asApproximateFloat", type, value -> value.amount.doubleValue());
    table.member(
        "compareTo", type, type, (one, other) -> (long) one.amount.compareTo(other.amount));
    table.member("isLessThan", type, type, (one, other) -> one.amount.compareTo(other.amount) < 0);
    table.member(
        "isGreaterThan", type, type, (one, other) -> one.amount.compareTo(other.amount) > 0);
    table.member(
        "add", type, type, (one, other) -> new QuantityValue(one.amount.add(other.amount)));
    table.member(
        "add",
        type,
        Long.class,
        (one, other) -> new QuantityValue(one.amount.add(BigDecimal.valueOf(other))));
    table.member(
        "sub", type, type, (one, other) -> new QuantityValue(one.amount.subtract(other.amount)));
    table.member(
        "sub",
        type,
        Long.class,
        (one, other) -> new QuantityValue(one.amount.subtract(BigDecimal.valueOf(other))));
  }

  private static void authorization(FunctionTable table) {
    Class<AuthorizerValue> type = AuthorizerValue.class;
    for (String part :
        List.of("path", "group", "resource", "subresource", "namespace", "name", "fieldSelector")) {
      table.member(part, type, String.class, (question, value) -> question.with(part, value));
    }
    table.add(
        "serviceAccount",
        true,
        List.of(type, String.class, String.class),
        values -> type.cast(values[0]).asServiceAccount((String) values[1], (String) values[2]));
    table.member("check", type, String.class, AuthorizerValue::check);
    table.member("allowed", Decision.class, Decision::allowed);
    table.member("reason", Decision.class, Decision::reason);
    table.member("errored", Decision.class, decision -> false);
    table.member("error", Decision.class, decision -> "");
  }
}
