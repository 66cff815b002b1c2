package io.hollowmark.conformance.recorder;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.Descriptors;
import io.hollowmark.cluster.upstream.KubeBin;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.network.RealEnvironment;
import io.hollowmark.node.fidelity.RecordedPods;
import io.hollowmark.node.fidelity.Recording;
import io.hollowmark.node.fidelity.RecordingComparison;
import io.hollowmark.node.fidelity.RequestSummary;
import io.hollowmark.runtime.Environment;
import io.hollowmark.runtime.Teardown;
import io.hollowmark.runtime.loop.CannotRun;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;

/**
 * Records cases side by side, each on a kubelet of its own, and compares each new recording with
 * the stored one. The arguments are a folder for the recordings, and the cases if not all. It exits
 * with 1 if any differs or fails.
 */
public final class KubeletRecorder {
  /** It shows a race that nothing outside the API server can bring about. */
  private static final String UNRECORDABLE = "pod-authorizer-race";

  /** Keeps one kubelet's start from slowing another's. */
  private static final Duration STAGGER = Duration.ofSeconds(3);

  private KubeletRecorder() {}

  public static void main(String[] args) throws Exception {
    if (NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .anyMatch(address -> !address.isLoopbackAddress())) {
      throw new CannotRun(
          "the recorder needs a network namespace of its own: use scripts/record-kubelet");
    }
    List<Recording> cases = cases(List.of(args).subList(1, args.length));
    Path folder = Files.createDirectories(Path.of(args[0]));
    Descriptors.FileDescriptor cri = CriServer.apiOf(KubeBin.require("kubelet"));
    int agreeing = 0;
    try (Teardown teardown = new Teardown()) {
      Environment environment = teardown.add(new RealEnvironment());
      // The case that kills its API server needs one to itself.
      Map<Boolean, AuditedControlPlane> planes = new LinkedHashMap<>();
      for (boolean outage :
          cases.stream().map(KubeletRecorder::killsItsServer).distinct().toList()) {
        planes.put(outage, teardown.add(new AuditedControlPlane(environment)));
      }
      List<FutureTask<Boolean>> sessions = new ArrayList<>();
      for (Recording stored : cases) {
        String address = "127.64.0." + (100 + sessions.size());
        FutureTask<Boolean> session =
            new FutureTask<>(
                () ->
                    recordAndCompare(
                        stored, planes.get(killsItsServer(stored)), address, cri, folder));
        sessions.add(session);
        new Thread(session, stored.name()).start();
        Uninterruptibles.sleepUninterruptibly(STAGGER);
      }
      for (FutureTask<Boolean> session : sessions) {
        agreeing += session.get() ? 1 : 0;
      }
    }
    System.out.printf(
        "%d of %d new recordings agree with the stored ones. They are in %s.%n",
        agreeing, cases.size(), folder);
    System.exit(agreeing == cases.size() ? 0 : 1);
  }

  /** The longest first. */
  private static List<Recording> cases(List<String> names) {
    List<Recording> recordable =
        Recording.all().stream().filter(stored -> !stored.name().equals(UNRECORDABLE)).toList();
    List<String> known = recordable.stream().map(Recording::name).toList();
    for (String name : names) {
      if (!known.contains(name)) {
        throw new BadInput(
            "cannot record \"" + name + "\": choose from " + String.join(", ", known));
      }
    }
    return recordable.stream()
        .filter(stored -> names.isEmpty() || names.contains(stored.name()))
        .sorted(Comparator.comparing(Recording::until).reversed())
        .toList();
  }

  private static boolean killsItsServer(Recording stored) {
    return stored.name().equals("api-outage");
  }

  private static boolean recordAndCompare(
      Recording stored,
      AuditedControlPlane plane,
      String address,
      Descriptors.FileDescriptor cri,
      Path folder) {
    FakeRuntime runtime =
        new FakeRuntime(
            RecordedPods.PULLED.contains(stored.name())
                ? List.of()
                : List.of("example.test/app:1"));
    try (UpstreamNode node = new UpstreamNode(address, plane.server, cri, runtime)) {
      Path file =
          Files.writeString(
              folder.resolve(stored.name() + ".json"),
              new RecordingSession(stored, plane, node).record());
      new RecordingComparison(stored).check(RequestSummary.of(Recording.read(file).requests()));
      System.out.println(stored.name() + ": agrees");
      return true;
    } catch (AssertionError difference) {
      System.out.println(stored.name() + ": differs: " + difference.getMessage());
    } catch (IOException | RuntimeException failure) {
      System.out.println(stored.name() + ": failed: " + Throwables.getStackTraceAsString(failure));
    }
    return false;
  }
}
