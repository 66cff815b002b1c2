package io.hollowmark.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.hollowmark.client.RateLimit;
import io.hollowmark.kube.failure.BadInput;
import io.hollowmark.kube.wire.Envelope;
import io.hollowmark.kube.yaml.Value;
import io.hollowmark.kube.yaml.YamlFile;
import io.hollowmark.runtime.Backoff;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Loop;
import io.hollowmark.runtime.simulation.SimulatedLoop;
import io.hollowmark.scheduler.builtin.BuiltIns;
import io.hollowmark.scheduler.dispatch.ApiDispatcher;
import io.hollowmark.scheduler.dispatch.DryRunApiDispatcher;
import io.hollowmark.scheduler.dispatch.SchedulingLoop;
import io.hollowmark.scheduler.plugin.PluginFactory;
import io.hollowmark.scheduler.profile.ProfileSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a {@code KubeSchedulerConfiguration} says. Reading one checks all of it, and refuses by name
 * what is not supported.
 */
public final class SchedulerSettings {
  private static final Logger LOG = LoggerFactory.getLogger(SchedulerSettings.class);
  private static final String API_VERSION = "kubescheduler.config.k8s.io/v1";
  private static final String KIND = "KubeSchedulerConfiguration";
  private static final Pattern OBJECT_NAME =
      Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");
  private static final int MAX_NAME = 253;

  /**
   * Settings with no counterpart here. Each may stand at the value that {@code kube-scheduler
   * --write-config-to} gives it.
   */
  private static final Map<String, String> FIXED =
      ImmutableMap.of(
          "parallelism",
          "16",
          "enableProfiling",
          "true",
          "enableContentionProfiling",
          "true",
          "delayCacheUntilActive",
          "false");

  private static final Map<String, String> FIXED_ELECTION =
      ImmutableMap.of(
          "leaseDuration",
          "15s",
          "renewDeadline",
          "10s",
          "retryPeriod",
          "2s",
          "resourceLock",
          "leases",
          "resourceNamespace",
          "kube-system");
  private static final Map<String, String> FIXED_CONNECTION =
      ImmutableMap.of("contentType", Envelope.CONTENT_TYPE, "acceptContentTypes", "");

  public static final SchedulerSettings DEFAULT = enabling(List.of());

  private final List<ProfileSettings> profiles = new ArrayList<>();
  private final Backoff backoff;
  private final Optional<String> lease;
  private final Optional<Double> qps;
  private final Optional<Integer> burst;
  private final boolean onlyRate;

  private SchedulerSettings(
      Value file, List<PluginFactory> outside, Map<String, Integer> defaults) {
    file.get("apiVersion").oneOf(API_VERSION);
    file.get("kind").oneOf(KIND);
    onlyRate = List.of("apiVersion", "kind", "clientConnection").containsAll(file.map().keySet());
    allow(
        file,
        FIXED,
        "apiVersion",
        "kind",
        "profiles",
        "percentageOfNodesToScore",
        "podInitialBackoffSeconds",
        "podMaxBackoffSeconds",
        "leaderElection",
        "clientConnection",
        "extenders");
    if (!file.get("extenders").list().isEmpty()) {
      throw file.get("extenders").error("extenders are not supported; write a plugin instead");
    }
    readProfiles(file, factories(outside), defaults);
    backoff = readBackoff(file);
    lease = readLease(file);
    Value connection = file.get("clientConnection");
    allow(connection, FIXED_CONNECTION, "qps", "burst", "kubeconfig");
    if (!connection.get("kubeconfig").text("").isEmpty()) {
      LOG.warn(
          "{}: the cluster comes from the command line, not from clientConnection.kubeconfig",
          connection.get("kubeconfig").location());
    }
    qps =
        connection
            .get("qps")
            .optional()
            .map(Value::number)
            .filter(stated -> stated != 0)
            .map(stated -> stated < 0 ? Integer.MAX_VALUE : stated);
    burst =
        connection
            .get("burst")
            .optional()
            .map(stated -> stated.integer(0, Integer.MAX_VALUE))
            .filter(stated -> stated > 0);
    if (schedulingLoop(new SimulatedLoop(), new DryRunApiDispatcher(), RandomStreams.of(0))
            .profiles()
            .stream()
            .map(profile -> profile.queueSort().name())
            .distinct()
            .count()
        > 1) {
      throw file.get("profiles")
          .error("the profiles share one queue, so all must have the same queueSort plugin");
    }
  }

  /** Throws {@link BadInput}, with file and line. */
  public static SchedulerSettings read(Value file) {
    return read(file, List.of());
  }

  /** The same, where the file may also enable these plugins. */
  public static SchedulerSettings read(Value file, List<PluginFactory> outside) {
    return new SchedulerSettings(file, outside, BuiltIns.defaults());
  }

  /** The default profile, with these plugins too at every point that they serve. */
  public static SchedulerSettings enabling(List<PluginFactory> outside) {
    Map<String, Integer> enabled = new LinkedHashMap<>(BuiltIns.defaults());
    outside.forEach(factory -> enabled.put(factory.name(), 1));
    // Last, or it would leave no pod for another binder.
    enabled.put("DefaultBinder", requireNonNull(enabled.remove("DefaultBinder")));
    return new SchedulerSettings(
        YamlFile.parse(
            "the default configuration", "{apiVersion: " + API_VERSION + ", kind: " + KIND + "}"),
        outside,
        enabled);
  }

  /** Whether any scheduler can follow them, through its flags. */
  public boolean setsOnlyItsRate() {
    return onlyRate;
  }

  /** The rate of {@code clientConnection}, where it states one. */
  public RateLimit rate(RateLimit otherwise) {
    return new RateLimit(qps.orElse(otherwise.qps()), burst.orElse(otherwise.burst()));
  }

  /** A scheduler without I/O, with new instances of the plugins. */
  public SchedulingLoop schedulingLoop(
      Loop loop, ApiDispatcher apiDispatcher, RandomGenerator random) {
    return new SchedulingLoop(loop, apiDispatcher, profiles, backoff, random);
  }

  /** The name of the leader Lease; empty if there is no election. */
  Optional<String> lease() {
    return lease;
  }

  private void readProfiles(
      Value file, Map<String, PluginFactory> factories, Map<String, Integer> defaults) {
    int percentage =
        file.get("percentageOfNodesToScore")
            .optional()
            .map(stated -> stated.integer(0, 100))
            .orElse(0);
    List<Value> entries = file.get("profiles").list();
    for (Value entry : entries.isEmpty() ? List.of(file.get("profile")) : entries) {
      ProfileSettings profile = new ProfileSettings(entry, percentage, factories, defaults);
      if (profile.name().isEmpty()
          || (entries.size() > 1 && !entry.get("schedulerName").present())) {
        throw entry.error("this profile needs a schedulerName");
      }
      if (profiles.stream().anyMatch(other -> other.name().equals(profile.name()))) {
        throw entry.error("two profiles have the schedulerName " + profile.name());
      }
      profiles.add(profile);
    }
  }

  private Optional<String> readLease(Value file) {
    Value election = file.get("leaderElection");
    allow(election, FIXED_ELECTION, "leaderElect", "resourceName");
    boolean standsIn =
        profiles.stream().anyMatch(profile -> profile.name().equals(ProfileSettings.DEFAULT_NAME));
    String name =
        election.get("resourceName").text(standsIn ? "kube-scheduler" : profiles.get(0).name());
    if (!election.get("leaderElect").bool(true)) {
      return Optional.empty();
    }
    if (name.length() > MAX_NAME || !OBJECT_NAME.matcher(name).matches()) {
      throw (election.present() ? election : file.get("profiles"))
          .error(
              "\""
                  + name
                  + "\" cannot name a Lease; set leaderElection.resourceName to a name of lower-case letters, digits, '-' and '.'");
    }
    return Optional.of(name);
  }

  private static Backoff readBackoff(Value file) {
    int first =
        file.get("podInitialBackoffSeconds")
            .optional()
            .map(stated -> stated.integer(1, Integer.MAX_VALUE))
            .orElse(1);
    int limit =
        file.get("podMaxBackoffSeconds")
            .optional()
            .map(stated -> stated.integer(1, Integer.MAX_VALUE))
            .orElse(10);
    if (limit < first) {
      throw file.get("podInitialBackoffSeconds")
          .error("podInitialBackoffSeconds is above podMaxBackoffSeconds, which is " + limit);
    }
    return new Backoff(Duration.ofSeconds(first), Duration.ofSeconds(limit), 0);
  }

  private static Map<String, PluginFactory> factories(List<PluginFactory> outside) {
    Map<String, PluginFactory> factories = new LinkedHashMap<>();
    for (PluginFactory factory : Iterables.concat(BuiltIns.factories(), outside)) {
      if (factories.put(factory.name(), factory) != null) {
        throw new BadInput(
            "two plugins are named " + factory.name() + "; one is " + factory.getClass().getName());
      }
    }
    return factories;
  }

  private static void allow(Value section, Map<String, String> fixed, String... supported) {
    section.allowKeys(Sets.union(fixed.keySet(), ImmutableSet.copyOf(supported)));
    section
        .map()
        .forEach(
            (key, value) -> {
              String only = fixed.get(key);
              if (only != null && !value.text(only).equals(only)) {
                throw value.error(
                    key + " is not supported; remove it, or leave it at \"" + only + "\"");
              }
            });
  }
}
