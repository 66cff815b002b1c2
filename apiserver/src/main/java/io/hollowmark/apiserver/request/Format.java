package io.hollowmark.apiserver.request;

import com.google.common.base.Splitter;
import io.hollowmark.kube.object.Kind;
import io.hollowmark.kube.wire.Envelope;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The form of answer that a caller asked for in its Accept header. */
public record Format(Encoding encoding, View view) {
  public static final Format JSON = new Format(Encoding.JSON, View.OBJECT);
  private static final Format PROTOBUF = new Format(Encoding.PROTOBUF, View.OBJECT);

  /** How the answer is written. */
  public enum Encoding {
    PROTOBUF,
    JSON,
    YAML
  }

  /** How much of each object it shows. */
  public enum View {
    OBJECT,
    METADATA,
    TABLE
  }

  /** The first offer that can be served; empty if there is none. */
  static Optional<Format> negotiate(@Nullable String accept) {
    if (accept == null || accept.isBlank()) {
      return Optional.of(JSON);
    }
    if (accept.startsWith(Envelope.CONTENT_TYPE + ",")) {
      return Optional.of(PROTOBUF);
    }
    return Splitter.on(',')
        .splitToStream(accept)
        .flatMap(offer -> offered(offer).stream())
        .findFirst();
  }

  /** Kinds without a message class have no protobuf form, though their metadata has. */
  public Format of(Kind<?> kind) {
    return encoding == Encoding.PROTOBUF && view == View.OBJECT && !kind.typed() ? JSON : this;
  }

  public boolean protobuf() {
    return encoding == Encoding.PROTOBUF;
  }

  private static Optional<Format> offered(String offer) {
    List<String> parts = Splitter.on(';').trimResults().splitToList(offer);
    Encoding encoding =
        switch (parts.get(0)) {
          case Envelope.CONTENT_TYPE -> Encoding.PROTOBUF;
          case Reply.JSON, "application/*", "*/*" -> Encoding.JSON;
          case Reply.YAML -> Encoding.YAML;
          default -> null;
        };
    View view =
        switch (parts.stream().filter(part -> part.startsWith("as=")).findFirst().orElse("")) {
          case "" -> View.OBJECT;
          case "as=PartialObjectMetadata", "as=PartialObjectMetadataList" ->
              parts.contains("v=v1") ? View.METADATA : null;
          case "as=Table" ->
              parts.contains("v=v1") && encoding != Encoding.PROTOBUF ? View.TABLE : null;
          default -> null;
        };
    return encoding == null || view == null
        ? Optional.empty()
        : Optional.of(new Format(encoding, view));
  }
}
