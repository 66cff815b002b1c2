package io.hollowmark.scenario.file;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.common.math.DoubleMath;
import com.google.common.primitives.Doubles;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.failure.Suggestions;
import io.hollowmark.kube.yaml.MapSchema;
import io.hollowmark.kube.yaml.Value;
import java.util.ArrayList;
import java.util.EmptyStackException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.DoubleBinaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.objecthunter.exp4j.ExpressionBuilder;

/**
 * A scenario's parameters, and the {@code ${…}} references to them. A reference is a name or
 * arithmetic over names. What it yields is never read again, so a value that holds {@code ${…}}
 * stays text.
 */
public final class Params {
  static final MapSchema FORM =
      new MapSchema()
          .key("default", MapSchema.Type.ANY, "The value unless --set gives another")
          .key("description", MapSchema.Type.TEXT, "What it changes");
  private static final int LONGEST_EXPRESSION = 200;
  private static final Pattern REFERENCE = Pattern.compile("\\$\\$\\{|\\$\\{([^{}]*)}");
  private static final Pattern NAME = Pattern.compile("\\b[A-Za-z_]\\w*+");
  private static final Pattern AS_TEXT = Pattern.compile("text\\((.*)\\)");
  private static final Set<String> FUNCTIONS = ImmutableSet.of("floor", "ceil", "min", "max");
  private static final Set<String> RESERVED =
      Sets.union(FUNCTIONS, ImmutableSet.of("index", "namespace", "text"));

  /** One parameter as the file declares it. */
  public record Declared(String name, JsonNode value, String description) {}

  private final Map<String, JsonNode> values;
  private final Set<String> given;

  private Params(Map<String, JsonNode> values, Set<String> given) {
    this.values = values;
    this.given = given;
  }

  static List<Declared> declared(Value params) {
    List<Declared> all = new ArrayList<>();
    params
        .map()
        .forEach(
            (name, entry) -> {
              Value value = entry.isMap() ? FORM.check(entry).get("default") : entry;
              String spelling = value.text();
              all.add(
                  new Declared(
                      checked(name, entry),
                      value.isText() ? TextNode.valueOf(spelling) : value.toJson(),
                      entry.isMap() ? entry.get("description").text("") : ""));
            });
    return all;
  }

  /**
   * @param derived values worked out from the parameters, in order, which {@code --set} cannot
   *     change
   */
  static Params read(List<Declared> declared, Value derived, Map<String, String> overrides) {
    Map<String, JsonNode> values = new LinkedHashMap<>();
    declared.forEach(param -> values.put(param.name(), param.value()));
    overrides.forEach(
        (name, text) -> {
          JsonNode usual = values.get(name);
          if (usual == null) {
            throw new BadInput(
                "the scenario has no parameter \""
                    + name
                    + "\" "
                    + Suggestions.hint(name, values.keySet()));
          }
          values.put(name, typedLike(usual, name, text));
        });
    Params params = new Params(values, overrides.keySet());
    derived
        .map()
        .forEach(
            (name, value) -> {
              if (values.putIfAbsent(checked(name, value), params.resolve(value).toJson())
                  != null) {
                throw value.error("\"" + name + "\" is a parameter already");
              }
            });
    return params;
  }

  /** The names that the references in a text use. */
  static List<String> namesIn(String text) {
    return REFERENCE
        .matcher(text)
        .results()
        .filter(reference -> reference.group(1) != null)
        .flatMap(reference -> NAME.matcher(reference.group(1)).results())
        .map(MatchResult::group)
        .toList();
  }

  JsonNode get(String name) {
    return requireNonNull(values.get(name));
  }

  /** With the two names that differ between the copies of a manifest. */
  Params forCopy(int index, String namespace) {
    Map<String, JsonNode> more = new LinkedHashMap<>(values);
    more.put("index", IntNode.valueOf(index));
    more.put("namespace", TextNode.valueOf(namespace));
    return new Params(more, given);
  }

  /** Whether the text starts with a parameter that came from the command line. */
  boolean fromCommandLine(Value value) {
    return given.stream().anyMatch(name -> value.text().startsWith("${" + name + "}"));
  }

  /** Replaces every reference. One that is a whole value keeps its type. */
  Value resolve(Value value) {
    return value.replaceTexts(
        text -> text.text().contains("${") ? text.withScalar(text.parse(this::expand)) : text);
  }

  /** False, zero and the empty text are false. */
  boolean holds(Value condition) {
    Value value = resolve(condition);
    return !ImmutableSet.of("", "0", "false")
        .contains(value.isText() ? value.text() : value.toJson().asText(""));
  }

  private JsonNode expand(String text) {
    Matcher reference = REFERENCE.matcher(text);
    if (reference.matches() && reference.group(1) != null) {
      return evaluate(reference.group(1).strip());
    }
    return TextNode.valueOf(
        reference.replaceAll(
            found ->
                Matcher.quoteReplacement(
                    found.group(1) == null ? "${" : evaluate(found.group(1).strip()).asText())));
  }

  private JsonNode evaluate(String expression) {
    if (expression.length() > LONGEST_EXPRESSION) {
      throw new BadInput("an expression is limited to " + LONGEST_EXPRESSION + " characters");
    }
    Matcher asText = AS_TEXT.matcher(expression);
    if (asText.matches()) {
      return TextNode.valueOf(evaluate(asText.group(1).strip()).asText());
    }
    JsonNode plain = values.get(expression);
    return plain != null ? plain : number(calculate(expression));
  }

  private double calculate(String expression) {
    // The library has names of its own, such as "e" and "log", so ours get a prefix.
    Map<String, Double> variables = new LinkedHashMap<>();
    String renamed =
        NAME.matcher(expression)
            .replaceAll(
                found -> {
                  if (FUNCTIONS.contains(found.group())) {
                    return found.group();
                  }
                  variables.put("_" + found.group(), operand(found.group()));
                  return "_" + found.group();
                });
    try {
      double result =
          new ExpressionBuilder(renamed)
              .implicitMultiplication(false)
              .functions(new Pick("min", Math::min), new Pick("max", Math::max))
              .variables(variables.keySet())
              .build()
              .setVariables(variables)
              .evaluate();
      if (!Double.isFinite(result)) {
        throw new ArithmeticException();
      }
      return result;
    } catch (ArithmeticException e) {
      throw new BadInput("${" + expression + "} divides by zero or overflows", e);
    } catch (IllegalArgumentException | EmptyStackException | IndexOutOfBoundsException e) {
      throw new BadInput("${" + expression + "} is not arithmetic; write $${ for a plain ${", e);
    }
  }

  private double operand(String name) {
    JsonNode value = values.get(name);
    if (value == null) {
      throw new BadInput(
          "no parameter \""
              + name
              + "\" "
              + Suggestions.hint(name, values.keySet())
              + "; write $${ for a plain ${");
    }
    if (value.isTextual()) {
      throw new BadInput("\"" + name + "\" is text, not a number");
    }
    return value.asDouble();
  }

  private static JsonNode number(double value) {
    return DoubleMath.isMathematicalInteger(value) && Math.abs(value) < 1e18
        ? LongNode.valueOf((long) value)
        : DoubleNode.valueOf(value);
  }

  /** A percentage may give way to a count, as in {@code maxUnavailable}. */
  private static JsonNode typedLike(JsonNode usual, String name, String text) {
    if (usual.isBoolean()) {
      if (!text.equals("true") && !text.equals("false")) {
        throw new BadInput(name + "=" + text + ": expected true or false");
      }
      return BooleanNode.valueOf(text.equals("true"));
    }
    Double parsed = Doubles.tryParse(text);
    boolean numeric = parsed != null && Double.isFinite(parsed);
    if (usual.isNumber() && !numeric) {
      throw new BadInput(name + "=" + text + ": expected a number");
    }
    return numeric && (usual.isNumber() || usual.asText().matches("\\d+%"))
        ? number(requireNonNull(parsed))
        : TextNode.valueOf(text);
  }

  private static String checked(String name, Value at) {
    if (!NAME.matcher(name).matches() || RESERVED.contains(name)) {
      throw at.error(
          "\""
              + name
              + "\" cannot name a parameter: use letters and digits, and none of "
              + new TreeSet<>(RESERVED));
    }
    return name;
  }

  private static final class Pick extends net.objecthunter.exp4j.function.Function {
    private final DoubleBinaryOperator choice;

    Pick(String name, DoubleBinaryOperator choice) {
      super(name, 2);
      this.choice = choice;
    }

    @Override
    public double apply(double... pair) {
      return choice.applyAsDouble(pair[0], pair[1]);
    }
  }
}
