package io.hollowmark.apiserver.store;

import com.google.protobuf.ByteString;
import java.util.Map;

/** One stored object: its protobuf bytes, and what selectors read. */
public record Entry(
    String key,
    long revision,
    ByteString bytes,
    Map<String, String> labels,
    Map<String, String> fields) {}
