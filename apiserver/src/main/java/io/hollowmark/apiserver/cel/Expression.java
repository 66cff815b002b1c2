package io.hollowmark.apiserver.cel;

import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelValidationException;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelEvaluationListener;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelVariableResolver;
import io.hollowmark.client.ApiException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A compiled expression. Its variables have no static type, so a misspelt field fails when it is
 * evaluated.
 */
public final class Expression {
  private static final Pattern UNDECLARED = Pattern.compile("undeclared reference to '([\\w.]+)'");
  private static final Pattern MISSING_KEY = Pattern.compile("key '(.*)' is not present in map");
  private static final Pattern POSITION = Pattern.compile("^evaluation error[^ ]*( at [^ ]+)? ");

  private final String text;
  private final CelRuntime.@Nullable Program program;
  private final String compileError;

  /** Gives the variables' values. It is asked only for those that the evaluation reaches. */
  @FunctionalInterface
  public interface Variables {
    Object get(String name) throws EvaluationError;
  }

  private Expression(String text, CelRuntime.@Nullable Program program, String compileError) {
    this.text = text;
    this.program = program;
    this.compileError = compileError;
  }

  /**
   * Never fails: one that does not compile says so in {@link #compileError}, and whenever it is
   * evaluated.
   */
  public static Expression compile(String text, Collection<String> variables) {
    try {
      CelBuilder declared = KubernetesLibrary.CEL.toCelBuilder();
      variables.forEach(name -> declared.addVar(name, SimpleType.DYN));
      Cel cel = declared.build();
      CelAbstractSyntaxTree tree = cel.compile(text).getAst();
      return new Expression(text, KubernetesLibrary.CEL.createProgram(tree), "");
    } catch (CelValidationException | CelEvaluationException e) {
      return new Expression(text, null, String.valueOf(e.getMessage()));
    }
  }

  public String text() {
    return text;
  }

  /**
   * Why upstream would refuse to store it. Empty too if it only uses a function that this server
   * lacks.
   */
  public Optional<String> compileError() {
    return program != null || missingFunction().isPresent()
        ? Optional.empty()
        : Optional.of("compilation failed: " + compileError);
  }

  /** Evaluates a condition. */
  public boolean test(Variables variables, CostBudget budget) throws EvaluationError {
    if (evaluate(variables, budget) instanceof Boolean result) {
      return result;
    }
    throw new EvaluationError("must evaluate to bool");
  }

  /** Evaluates a {@code messageExpression}; empty if it gives no single line of text. */
  public Optional<String> message(Variables variables, CostBudget budget) {
    try {
      return evaluate(variables, budget) instanceof String line
              && !line.isBlank()
              && !line.strip().contains("\n")
          ? Optional.of(line.strip())
          : Optional.empty();
    } catch (EvaluationError fallsBack) {
      return Optional.empty();
    }
  }

  /**
   * Gives the result, of whatever type.
   *
   * @throws ApiException if it uses a function that this server lacks. No failure policy turns that
   *     into a verdict.
   */
  public Object evaluate(Variables variables, CostBudget budget) throws EvaluationError {
    if (program == null) {
      missingFunction()
          .ifPresent(
              name -> {
                throw new ApiException(
                    501,
                    "NotImplemented",
                    "Hollowmark cannot evaluate the CEL expression '"
                        + text
                        + "': it lacks the function "
                        + name);
              });
      throw new EvaluationError("compilation failed: " + compileError);
    }
    if (budget.exhausted()) {
      throw new EvaluationError(
          "validation failed due to running out of cost budget, no further validation rules will be run");
    }
    Evaluation evaluation = new Evaluation(variables);
    try {
      Object result = program.trace(evaluation, evaluation);
      evaluation.throwIfCutShort();
      return result;
    } catch (CelEvaluationException e) {
      evaluation.throwIfCutShort();
      Matcher key = MISSING_KEY.matcher(String.valueOf(e.getMessage()));
      throw new EvaluationError(
          key.find()
              ? "no such key: " + key.group(1)
              : POSITION.matcher(String.valueOf(e.getMessage())).replaceFirst(""));
    } finally {
      budget.spend(evaluation.cost);
    }
  }

  private Optional<String> missingFunction() {
    return UNDECLARED
        .matcher(compileError)
        .results()
        .map(found -> found.group(1))
        .filter(KubernetesLibrary.MISSING::contains)
        .findFirst();
  }

  /**
   * One run. Each step but a constant costs 1, and a call costs more for the size of what it takes
   * and makes.
   */
  private static final class Evaluation implements CelVariableResolver, CelEvaluationListener {
    private final Variables variables;
    private long cost;
    private @Nullable ApiException unsupported;

    Evaluation(Variables variables) {
      this.variables = variables;
    }

    @Override
    public Optional<Object> find(String name) {
      try {
        return Optional.of(variables.get(name));
      } catch (EvaluationError e) {
        throw new IllegalArgumentException(e.getMessage(), e);
      } catch (ApiException e) {
        unsupported = e;
        throw e;
      }
    }

    @Override
    public void callback(CelExpr step, Object result) {
      if (step.getKind() != CelExpr.ExprKind.Kind.CONSTANT) {
        cost +=
            1
                + (result instanceof String text ? text.length() / 10 : 0)
                + (step.getKind() == CelExpr.ExprKind.Kind.CALL
                        && result instanceof List<?> list
                        && !accumulates(step)
                    ? list.size() / 10
                    : 0);
      }
      if (cost > CostBudget.PER_EXPRESSION) {
        throw new IllegalStateException("over the cost limit");
      }
    }

    /** Whether it is the step of {@code map} or {@code filter} that appends one element. */
    private static boolean accumulates(CelExpr call) {
      return call.call().args().stream()
          .anyMatch(
              argument ->
                  argument.identOrDefault().name().startsWith("@")
                      || argument.identOrDefault().name().equals("__result__"));
    }

    /** CEL's logical operators absorb errors, but must not absorb these. */
    void throwIfCutShort() throws EvaluationError {
      if (unsupported != null) {
        throw unsupported;
      }
      if (cost > CostBudget.PER_EXPRESSION) {
        throw new EvaluationError("operation cancelled: actual cost limit exceeded");
      }
    }
  }
}
