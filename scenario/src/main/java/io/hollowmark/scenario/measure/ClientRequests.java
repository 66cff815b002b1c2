package io.hollowmark.scenario.measure;

import static java.util.Comparator.comparingLong;

import io.hollowmark.runtime.Telemetry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;

/** Requests as the clients of this process saw them. Safe for any thread. */
final class ClientRequests implements Telemetry.RequestObserver {
  private record Sort(String caller, String verb, String resource) {}

  private final Map<Sort, Histogram> histograms = new ConcurrentHashMap<>();

  @Override
  public void finished(Telemetry.FinishedRequest call) {
    if (!call.resource().isEmpty()) {
      Latency.record(
          histograms.computeIfAbsent(
              new Sort(call.caller(), call.verb(), call.resource()),
              sort -> new SynchronizedHistogram(3)),
          call.nanos());
    }
  }

  /** The most frequent first. */
  List<Requests> rows() {
    return histograms.entrySet().stream()
        .map(entry -> row(entry.getKey(), entry.getValue().copy()))
        .sorted(
            comparingLong((Requests row) -> -row.latency().count())
                .thenComparing(Requests::toString))
        .toList();
  }

  void addTo(Map<String, Number> metrics) {
    Map<String, Histogram> anyCaller = new LinkedHashMap<>();
    histograms.forEach(
        (sort, histogram) ->
            anyCaller
                .computeIfAbsent(
                    "client." + sort.verb() + "." + sort.resource(), unused -> Latency.histogram())
                .add(histogram.copy()));
    anyCaller.forEach((name, histogram) -> Latency.of(histogram).addTo(metrics, name));
  }

  private static Requests row(Sort sort, Histogram micros) {
    long within =
        Requests.objective(sort.verb())
            .map(
                limit ->
                    micros.getCountBetweenValues(
                        0, Math.min(micros.getMaxValue(), limit.toNanos() / 1000)))
            .orElse(micros.getTotalCount());
    return new Requests(
        sort.verb(),
        sort.resource(),
        sort.caller(),
        Latency.of(micros),
        micros.getTotalCount() - within);
  }
}
