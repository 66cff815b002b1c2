package io.hollowmark.scenario.steps;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NewImagesTest {
  @ParameterizedTest
  @CsvSource({
    "agent, agent:roll-[0-9a-f]{12}",
    "agent:1, agent:roll-[0-9a-f]{12}",
    "example.test:5000/agent, example.test:5000/agent:roll-[0-9a-f]{12}",
    "example.test:5000/agent:1@sha256:00ff, example.test:5000/agent:1@sha256:[0-9a-f]{64}"
  })
  void everyRollGivesAnotherImageOfTheSameRepository(String image, String pattern) {
    String next = NewImages.after(image);

    assertThat(
            List.of(
                next,
                NewImages.after(next),
                NewImages.after(image + "0").replace("agent0", "agent")))
        .doesNotHaveDuplicates()
        .allMatch(each -> each.matches(pattern));
  }
}
