package io.hollowmark.apiserver.storage;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import io.hollowmark.runtime.loop.Future;
import io.hollowmark.runtime.loop.Loop;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A fingerprint of every write to some stores: its time, its place in the order and its bytes. Two
 * simulations that have the same digest did the same. Confined to the stores' one loop.
 */
public final class WriteDigest {
  /** At level debug it gets a line for each write, which shows where two runs part. */
  private static final Logger LOG = LoggerFactory.getLogger(WriteDigest.class);

  private final Loop loop;
  private HashCode digest = Hashing.murmur3_128().hashLong(0);

  public WriteDigest(Loop loop) {
    this.loop = loop;
  }

  /** Adds each write that the store accepts. */
  public Store of(Store store) {
    return new Store() {
      @Override
      public WatchCaches caches() {
        return store.caches();
      }

      @Override
      public Future<Void> catchUp() {
        return store.catchUp();
      }

      @Override
      public Future<Optional<Entry>> write(Write write) {
        return store.write(write).onSuccess(stored -> stored.ifPresent(entry -> add(write)));
      }

      @Override
      public void close() {
        store.close();
      }
    };
  }

  /** Of the writes so far, in hexadecimal. */
  public String value() {
    return digest.toString();
  }

  private void add(Write write) {
    digest =
        Hashing.murmur3_128()
            .newHasher()
            .putBytes(digest.asBytes())
            .putLong(loop.nanos())
            .putUnencodedChars(write.resource())
            .putBoolean(write.removal())
            .putBytes(write.object().asReadOnlyByteBuffer())
            .hash();
    if (LOG.isDebugEnabled()) {
      LOG.debug(
          "{} {} {} {} {}",
          loop.now(),
          write.removal() ? "delete" : "put",
          write.resource(),
          write.key(),
          digest);
    }
  }
}
