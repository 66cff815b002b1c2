package io.hollowmark.apiserver.cel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.hollowmark.kube.wire.Json;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "quantity('1Gi').add(quantity('1Gi')) == quantity('2048Mi') && quantity('500m').sub(1).isLessThan(quantity('0')) && !isQuantity('1x')",
        "quantity('1k').isInteger() && quantity('1k').asInteger() == 1000 && sign(quantity('-1')) == -1",
        "self.list.max() == 3 && self.list.min() == 1 && self.list.indexOf(1) == 1 && !self.list.isSorted() && self.text.indexOf('b') == 2",
        "self.list == [3, 1, 2] && self.map == {'a': null} && 'a' in self.map && self.map.a == null && 2 in self.list",
        "self.text.find('[0-9]+') == '1' && self.text.findAll('[a-z]', 1) == ['a'] && self.text.upperAscii().split('1') == ['A', 'B22']",
        "isIP('::1') && !isIP('localhost') && ip('::1').family() == 6 && string(cidr('10.1.2.3/8').masked()) == '10.0.0.0/8' && !cidr('10.0.0.0/8').containsCIDR('10.0.0.0/7')",
        "isURL('/path') && !isURL('path') && url('https://u@[::1]:80/a').getHostname() == '::1'",
        "sets.contains(self.list, [1]) && self.?absent.orValue(1) == 1 && self.list.all(i, v, i < 3) && self.list.sort() == [1, 2, 3] && type(self.text) == string",
      })
  void holds(String text) throws EvaluationError {
    assertThat(test(text, "{\"list\":[3,1,2],\"text\":\"a1b22\",\"map\":{\"a\":null}}")).isTrue();
  }

  @Test
  void costIsLimitedEvenBehindAnOperatorThatAbsorbsErrors() {
    String numbers = IntStream.range(0, 200).boxed().toList().toString();
    assertThatThrownBy(
            () -> test("self.all(a, self.all(b, self.all(c, a + b + c >= 0))) || true", numbers))
        .hasMessage("operation cancelled: actual cost limit exceeded");
  }

  @Test
  void aLongListCostsNoMoreThanItsLength() throws EvaluationError {
    assertThat(
            test(
                "self.map(n, n + 1).filter(n, n > 0).size() == 10000",
                IntStream.range(0, 10_000).boxed().toList().toString()))
        .isTrue();
  }

  @Test
  void aMisspeltFunctionDoesNotCompileButOneThatWeLackDoes() {
    assertThat(Expression.compile("isSemvr('1')", List.of()).compileError())
        .get()
        .asString()
        .contains("undeclared reference to 'isSemvr'");
    for (String lacking :
        List.of(
            "semver('1.0.0').major() == 1",
            "!format.dns1123Label().validate('a').hasValue()",
            "ip.isCanonical('::1')",
            "url('/').getQuery() == {}")) {
      Expression expression = Expression.compile(lacking, List.of());
      assertThat(expression.compileError()).isEmpty();
      assertThatThrownBy(() -> expression.test(name -> name, new CostBudget()))
          .hasMessageContaining("it lacks the function");
    }
  }

  @CanIgnoreReturnValue
  private static boolean test(String text, String self) throws EvaluationError {
    Object value = CelValues.of(Json.parse(self));
    return Expression.compile(text, List.of("self")).test(name -> value, new CostBudget());
  }
}
