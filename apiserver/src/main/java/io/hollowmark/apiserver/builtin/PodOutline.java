package io.hollowmark.apiserver.builtin;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.ExtensionRegistryLite;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.WireFormat;
import io.hollowmark.k8s.core.v1.Pod;
import io.hollowmark.k8s.core.v1.PodSpec;
import io.hollowmark.k8s.core.v1.PodStatus;
import io.hollowmark.k8s.meta.v1.ObjectMeta;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * Decodes a pod except for the bulk of its spec, which rides along as unknown fields. Nearly every
 * write to a pod leaves that part alone.
 */
final class PodOutline {
  private PodOutline() {}

  static Pod decode(ByteString stored) {
    Pod.Builder pod = Pod.newBuilder();
    CodedInputStream in = stored.newCodedInput();
    try {
      for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
        switch (WireFormat.getTagFieldNumber(tag)) {
          case Pod.METADATA_FIELD_NUMBER ->
              pod.setMetadata(
                  in.readMessage(ObjectMeta.parser(), ExtensionRegistryLite.getEmptyRegistry()));
          case Pod.SPEC_FIELD_NUMBER -> pod.setSpec(spec(stored, in));
          case Pod.STATUS_FIELD_NUMBER ->
              pod.setStatus(
                  in.readMessage(PodStatus.parser(), ExtensionRegistryLite.getEmptyRegistry()));
          default -> in.skipField(tag);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return pod.build();
  }

  private static PodSpec spec(ByteString stored, CodedInputStream in) throws IOException {
    int length = in.readRawVarint32();
    ByteString.Output small = ByteString.newOutput();
    UnknownFieldSet.Builder bulk = UnknownFieldSet.newBuilder();
    int outer = in.pushLimit(length);
    while (!in.isAtEnd()) {
      int start = in.getTotalBytesRead();
      int tag = in.readTag();
      switch (WireFormat.getTagFieldNumber(tag)) {
        case PodSpec.VOLUMES_FIELD_NUMBER,
            PodSpec.CONTAINERS_FIELD_NUMBER,
            PodSpec.INITCONTAINERS_FIELD_NUMBER,
            PodSpec.AFFINITY_FIELD_NUMBER,
            PodSpec.TOLERATIONS_FIELD_NUMBER ->
            bulk.mergeFieldFrom(tag, in);
        default -> {
          in.skipField(tag);
          stored.substring(start, in.getTotalBytesRead()).writeTo(small);
        }
      }
    }
    in.popLimit(outer);
    return PodSpec.newBuilder()
        .mergeFrom(small.toByteString())
        .setUnknownFields(bulk.build())
        .build();
  }
}
