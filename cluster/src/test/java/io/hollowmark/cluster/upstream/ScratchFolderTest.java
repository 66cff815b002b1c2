package io.hollowmark.cluster.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.condition.OS.LINUX;

import io.hollowmark.runtime.HolderIdentity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;

class ScratchFolderTest {
  @Test
  @EnabledOnOs(LINUX)
  void folderOfAnEndedProcessGoesWhenTheNextIsMadeAndOneInUseStays() throws IOException {
    // The same process id, but started at another time.
    String ended = HolderIdentity.create().id().replaceFirst("\\d+-\\d+$", "0-1");
    try (ScratchFolder inUse = ScratchFolder.create()) {
      Path abandoned = Files.createTempDirectory("hollowmark-");
      Files.writeString(abandoned.resolve("ca.key"), "key");
      Files.writeString(abandoned.resolve(".holder"), ended);

      ScratchFolder.create().close();

      assertThat(abandoned).doesNotExist();
      assertThat(inUse.path()).exists();
    }
  }
}
