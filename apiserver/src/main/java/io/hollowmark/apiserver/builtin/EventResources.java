package io.hollowmark.apiserver.builtin;

import com.google.common.collect.ImmutableBiMap;
import com.google.common.collect.ImmutableMap;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.hollowmark.apiserver.resource.NameFormat;
import io.hollowmark.apiserver.resource.Resource;
import io.hollowmark.k8s.core.v1.Event;
import io.hollowmark.k8s.core.v1.ObjectReference;
import io.hollowmark.kube.object.Kinds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.function.Function;

/**
 * Events are served by two groups and stored once. The two messages hold the same fields under
 * other names and numbers.
 */
final class EventResources {
  private static final Map<String, String> RENAMED =
      ImmutableMap.of(
          "involvedObject",
          "regarding",
          "message",
          "note",
          "source",
          "deprecatedSource",
          "firstTimestamp",
          "deprecatedFirstTimestamp",
          "lastTimestamp",
          "deprecatedLastTimestamp",
          "count",
          "deprecatedCount",
          "reportingComponent",
          "reportingController");
  private static final ImmutableBiMap<Integer, Integer> NUMBERS =
      Event.getDescriptor().getFields().stream()
          .collect(
              ImmutableBiMap.toImmutableBiMap(
                  FieldDescriptor::getNumber,
                  field ->
                      Kinds.EVENT_V1
                          .prototype()
                          .getDescriptorForType()
                          .findFieldByName(RENAMED.getOrDefault(field.getName(), field.getName()))
                          .getNumber()));
  private static final Map<String, Function<ObjectReference, String>> SUBJECT =
      ImmutableMap.of(
          "kind",
          ObjectReference::getKind,
          "namespace",
          ObjectReference::getNamespace,
          "name",
          ObjectReference::getName,
          "uid",
          ObjectReference::getUid,
          "apiVersion",
          ObjectReference::getApiVersion,
          "resourceVersion",
          ObjectReference::getResourceVersion,
          "fieldPath",
          ObjectReference::getFieldPath);

  private EventResources() {}

  static Resource<Event> core(Resource<Event> events) {
    SUBJECT.forEach(
        (name, read) ->
            events.field("involvedObject." + name, read.compose(Event::getInvolvedObject)));
    return events
        .withNameFormat(NameFormat.PATH_SEGMENT)
        .field("reason", Event::getReason)
        .field("type", Event::getType)
        .field("reportingComponent", Event::getReportingComponent)
        .field(
            "source",
            event ->
                event.getSource().getComponent().isEmpty()
                    ? event.getReportingComponent()
                    : event.getSource().getComponent());
  }

  static Resource<io.hollowmark.k8s.events.v1.Event> regrouped(
      Resource<io.hollowmark.k8s.events.v1.Event> events) {
    SUBJECT.forEach(
        (name, read) ->
            events.field("regarding." + name, event -> read.apply(event.getRegarding())));
    return events
        .field("reason", event -> event.getReason())
        .field("type", event -> event.getType())
        .field("reportingController", event -> event.getReportingController())
        .storedAs(
            Kinds.EVENT,
            bytes -> renumbered(bytes, NUMBERS),
            bytes -> renumbered(bytes, NUMBERS.inverse()));
  }

  private static ByteString renumbered(ByteString event, Map<Integer, Integer> numbers) {
    // Both messages number their fields below 16, so each tag stays one byte long.
    byte[] bytes = new byte[event.size()];
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    CodedInputStream in = event.newCodedInput();
    try {
      while (!in.isAtEnd()) {
        int tag = in.readTag();
        int start = in.getTotalBytesRead();
        in.skipField(tag);
        Integer number = numbers.get(WireFormat.getTagFieldNumber(tag));
        if (number != null) {
          out.writeTag(number, WireFormat.getTagWireType(tag));
          out.writeRawBytes(event.substring(start, in.getTotalBytesRead()));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return UnsafeByteOperations.unsafeWrap(bytes, 0, out.getTotalBytesWritten());
  }
}
