package io.hollowmark.scenario.run;

import io.hollowmark.client.ApiClient;
import io.hollowmark.client.informer.InformerFactory;
import io.hollowmark.kube.object.Kinds;
import io.hollowmark.node.ShardReport;
import io.hollowmark.runtime.RandomStreams;
import io.hollowmark.runtime.loop.Loop;
import java.util.List;

/**
 * Follows the shards' reports during a run, and says whether they kept up. Confined to its client's
 * loop.
 */
final class ShardWatch implements AutoCloseable {
  private final Loop loop;
  private final InformerFactory informers;
  private final ShardLog log = new ShardLog();

  private ShardWatch(ApiClient client) {
    loop = client.loop();
    informers = new InformerFactory(client, RandomStreams.of(0));
    informers
        .add(Kinds.CONFIG_MAP, ShardReport.ALL, InformerFactory::withoutManagedFields)
        .listen(
            (before, after) -> {
              if (after != null) {
                log.heard(after, loop.now(), loop.nanos());
              }
            });
  }

  /** Blocks until the reports that exist have been read. */
  static ShardWatch start(ApiClient client) {
    ShardWatch watch = new ShardWatch(client);
    client.loop().await(watch.informers::start);
    return watch;
  }

  List<String> complaints() {
    return log.complaints(loop.nanos());
  }

  @Override
  public void close() {
    loop.run(informers::stop);
  }
}
