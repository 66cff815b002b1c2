package io.hollowmark.scenario.steps;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.Retries;
import io.hollowmark.proxy.Fault;
import io.hollowmark.runtime.loop.Future;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The API clients through which steps write, and the way to set the faults of the proxy.
 *
 * @param front the cluster's address for its users, which routes each object to one partition
 * @param partitions the servers that hold pods, for an object that each of them needs
 * @param faults replaces the faults on the way to them
 */
public record StepClients(
    ApiClient front, List<ApiClient> partitions, Consumer<List<Fault>> faults) {
  /** Makes the write wherever the object lives, patiently, and gives the first place's answer. */
  <T> Future<T> write(Target target, Function<ApiClient, Future<T>> write) {
    List<Future<T>> answers =
        (target.everywhere() ? partitions : List.of(front))
            .stream()
                .map(server -> Retries.patiently(server.loop(), () -> write.apply(server)))
                .toList();
    return Future.all(answers).map(all -> answers.get(0).result());
  }
}
